"""The tests of an instrumental-variable fit: weak instruments, Wu-Hausman and Sargan."""

import math

import numpy as np
import pandas as pd

from regress.errors import warn
from regress.estimators.two_stages import TwoStageFit
from regress.inference.covariance import quadratic_form
from regress.inference.sandwich import Regression, Sandwich
from regress.labels import table_of
from regress.linalg.arrays import Floats, quotient
from regress.tails import chi_squared_p_value, f_p_value

_COLUMNS = ("df1", "df2", "statistic", "p-value")
_WEAK = 10  # Staiger and Stock's rule of thumb for F


def instrument_tests(fit: TwoStageFit, sandwich: Sandwich | None) -> pd.DataFrame:
    """Return ivreg's table. The two F tests use `sandwich`, if there is one."""
    stages, rows = fit.stages, {}
    regressors, instruments = stages.pick(stages.regressor_at), stages.pick(stages.instrument_at)
    exogenous = np.delete(regressors, stages.endogenous, axis=1)
    for i in stages.endogenous.tolist():
        name = "Weak instruments" + f" ({fit.layout.names[i]})" * (len(stages.endogenous) > 1)
        rows[name] = _added(fit, exogenous, instruments, regressors[:, i], sandwich)
    fitted, response = stages.projected[:, stages.endogenous], stages.pick(np.array([-1]))[:, 0]
    rows["Wu-Hausman"] = _added(fit, regressors, fitted, response, sandwich)
    rows["Sargan"] = _sargan(fit, instruments)
    return table_of(np.array([*rows.values()]), rows, _COLUMNS)


def conditional_tests(fit: TwoStageFit, sandwich: Sandwich | None) -> pd.DataFrame:
    """Return Sanderson and Windmeijer's conditional F for each endogenous regressor.

    The instruments may predict each regressor well, and yet not tell them apart. So each is first
    fitted on the others by two stages, and the instruments must explain what that leaves.
    """
    stages, rows = fit.stages, {}
    regressors, instruments = stages.pick(stages.regressor_at), stages.pick(stages.instrument_at)
    exogenous = np.delete(regressors, stages.endogenous, axis=1)
    estimated = [i for i in stages.endogenous.tolist() if not fit.aliased[i]]
    for i in estimated:
        others = np.flatnonzero(~fit.aliased & (np.arange(len(fit.aliased)) != i))
        own = stages.regress(stages.projected[:, others], int(stages.regressor_at[i]))
        left = regressors[:, np.append(others, i)] @ own.residual_vector()
        rows[fit.layout.names[i]] = _added(
            fit, exogenous, instruments, left, sandwich, len(estimated) - 1
        )
    return table_of(np.reshape([*rows.values()], (-1, 4)), rows, _COLUMNS)


def warn_if_jointly_weak(fit: TwoStageFit) -> None:
    """Warn of a weakness that the first stages, taken one at a time, would hide."""
    alone = instrument_tests(fit, None)["statistic"].iloc[: len(fit.stages.endogenous)]
    conditional = conditional_tests(fit, None)["statistic"]
    if conditional.min() < _WEAK <= alone.min():
        warn(
            f"the instruments predict each endogenous regressor, but hardly tell them apart: the "
            f"conditional F of {conditional.idxmin()} is {conditional.min():.3g}. See "
            "summary().conditional_f."
        )


def _added(
    fit: TwoStageFit,
    base: Floats,
    extra: Floats,
    response: Floats,
    sandwich: Sandwich | None,
    spent: int = 0,
) -> list[float]:
    """Test whether the combinations `extra` explain anything that `base` does not.

    `spent` of their degrees of freedom went into making the response.
    """
    stages, columns = fit.stages, np.hstack([base, extra])
    solution = stages.regress(columns, response)
    residual = np.column_stack([columns, response]) @ solution.residual_vector()
    regression = Regression(fit, solution, stages.scoring(columns, solution, residual))
    tested = solution.kept >= base.shape[1]
    effects, df = solution.effects[tested], float(regression.df_residual)
    count = len(effects) - spent
    if count <= 0 or df <= 0:
        return [count, df, math.nan, math.nan]
    if sandwich is None:
        wald = quotient(float(effects @ effects), solution.rss / df)
    else:
        meat = sandwich.estimate(regression)
        wald, df = quadratic_form(effects, meat.matrix[np.ix_(tested, tested)], meat.floor), meat.df
    return [count, df, wald / count, f_p_value(wald / count, count, df)]


def _sargan(fit: TwoStageFit, instruments: Floats) -> list[float]:
    """n times the R squared of the residuals on the instruments."""
    first = fit.stages.regress(instruments)
    df = first.rank - fit.rank
    if not df:
        return [0, math.nan, math.nan, math.nan]
    basis = fit.stages.factor @ instruments[:, first.kept] @ first.inverse
    residuals = fit.stages.factor @ fit.stages.residual(fit.solution)
    explained, mean = residuals @ basis, residuals[: fit.stages.layout.intercept]
    statistic = fit.nobs * quotient(
        float(explained @ explained - mean @ mean), float(fit.deviance - mean @ mean)
    )
    return [df, math.nan, statistic, chi_squared_p_value(statistic, df)]
