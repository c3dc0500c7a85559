"""The tests of an instrumental-variable fit: weak instruments, Wu-Hausman and Sargan."""

import math

import numpy as np
import pandas as pd

from regress.goodness import ratio
from regress.inference.covariance import quadratic_form
from regress.inference.sandwich import Estimator, Regression
from regress.inference.tails import chi_squared_p_value, f_p_value
from regress.instruments import InstrumentedFit
from regress.labels import table_of
from regress.linalg.arrays import Floats


def instrument_tests(fit: InstrumentedFit, estimator: Estimator | None) -> pd.DataFrame:
    """Return ivreg's table. The two F tests use `estimator`, if there is one."""
    stages, rows = fit.stages, {}
    regressors, instruments = stages.pick(stages.regressor_at), stages.pick(stages.instrument_at)
    exogenous = np.delete(regressors, stages.endogenous, axis=1)
    for i in stages.endogenous.tolist():
        name = "Weak instruments" + f" ({fit.layout.names[i]})" * (len(stages.endogenous) > 1)
        rows[name] = _added(fit, exogenous, instruments, int(stages.regressor_at[i]), estimator)
    rows["Wu-Hausman"] = _added(
        fit, regressors, stages.projected[:, stages.endogenous], -1, estimator
    )
    rows["Sargan"] = _sargan(fit, instruments)
    return table_of(np.array([*rows.values()]), rows, ("df1", "df2", "statistic", "p-value"))


def _added(
    fit: InstrumentedFit, base: Floats, extra: Floats, response: int, estimator: Estimator | None
) -> list[float]:
    """Test whether the combinations `extra` explain anything that `base` does not."""
    stages, columns = fit.stages, np.hstack([base, extra])
    solution = stages.regress(columns, response)
    tested = solution.kept >= base.shape[1]
    effects, df = solution.effects[tested], fit.nobs - solution.rank
    if not len(effects) or df <= 0:
        return [len(effects), df, math.nan, math.nan]
    if estimator is None:
        wald = ratio(float(effects @ effects), solution.rss / df)
    else:
        residual = (
            np.hstack([columns, stages.pick(np.array([response]))]) @ solution.residual_vector()
        )
        df, meat, _ = estimator.estimate(
            Regression(fit.sample, stages.scoring(columns, solution, residual))
        )
        wald = quadratic_form(effects, meat[np.ix_(tested, tested)])
    return [len(effects), df, wald / len(effects), f_p_value(wald / len(effects), len(effects), df)]


def _sargan(fit: InstrumentedFit, instruments: Floats) -> list[float]:
    """n times the R squared of the residuals on the instruments."""
    first = fit.stages.regress(instruments)
    df = first.rank - fit.solution.rank
    if not df:
        return [0, math.nan, math.nan, math.nan]
    basis = fit.stages.factor @ instruments[:, first.kept] @ first.inverse
    residuals = fit.stages.factor @ fit.stages.residual(fit.solution)
    explained, mean = residuals @ basis, residuals[:1]
    statistic = fit.nobs * ratio(
        float(explained @ explained - mean @ mean), float(fit.rss - mean @ mean)
    )
    return [df, math.nan, statistic, chi_squared_p_value(statistic, df)]
