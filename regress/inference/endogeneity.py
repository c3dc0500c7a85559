"""The tests of an instrumental-variable fit: weak instruments, Wu-Hausman, overidentification."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.design.layout import INTERCEPT
from regress.errors import RegressError, warn
from regress.estimators.freedom import joint_df, joint_scale
from regress.estimators.two_stages import TwoStageFit, excluded_instruments
from regress.frozen import FrozenDict
from regress.inference.covariance import Covariance, quadratic_form
from regress.inference.sandwich import Regression, Sandwich
from regress.labels import table_of
from regress.linalg.arrays import Floats, quotient
from regress.tails import Significance, chi_squared_p_value, f_p_value

_COLUMNS = ("df1", "df2", "statistic", "p-value")
_WEAK = 10  # Staiger and Stock's rule of thumb for F


class Added(NamedTuple):
    """What some columns explain of a response, beyond others, in orthonormal coordinates."""

    qty: Floats
    variance: Floats
    df: float  # of its joint test
    floor: float = 0.0
    scale: float = 1.0  # of that test's statistic

    @property
    def wald(self) -> float:
        """Chi-squared, or NaN if the covariance is singular."""
        return self.scale * quadratic_form(self.qty, self.variance, self.floor)


def instrument_tests(covariance: Covariance) -> pd.DataFrame:
    """Return ivreg's table. Under a sandwich the F tests use it, and Hansen's replaces Sargan's."""
    fit, values = _fit_of(covariance), _recorded(covariance, "instruments")
    names = [fit.layout.names[i] for i in fit.stages.endogenous]
    weak = ["Weak instruments" + f" ({name})" * (len(names) > 1) for name in names]
    last = "Sargan" if values is None and covariance.sandwich is None else "Hansen's J"
    values = _instrument_tests(fit, covariance.sandwich) if values is None else values
    return table_of(values, [*weak, "Wu-Hausman", last], _COLUMNS)


def conditional_tests(covariance: Covariance) -> pd.DataFrame:
    """Return Sanderson and Windmeijer's conditional F for each endogenous regressor."""
    fit, values = _fit_of(covariance), _recorded(covariance, "conditional")
    values = _conditional_tests(fit, covariance.sandwich) if values is None else values
    return table_of(values, [fit.layout.names[i] for i in _estimated(fit)], _COLUMNS)


def effective_f(covariance: Covariance) -> float:
    """Return Montiel Olea and Pflueger's (2013) F: g'g over the trace of the covariance of g."""
    fit, _ = sole_endogenous(covariance, "the effective F")
    values = _recorded(covariance, "effective")
    return float((_effective(fit, covariance.sandwich) if values is None else values)[0])


def sole_endogenous(covariance: Covariance, purpose: str) -> tuple[TwoStageFit, int]:
    """Return a fit and the position of its one endogenous regressor, or refuse a `purpose`."""
    fit = _fit_of(covariance)
    if len(estimated := _estimated(fit)) != 1:
        raise RegressError(
            f"{purpose} is for one endogenous regressor, and this model has {len(estimated)}. "
            "For the strength of several, see summary().conditional_f."
        )
    if covariance.meat and covariance.meat.given is not None:
        raise RegressError(f"{purpose} cannot be had from a supplied matrix. Name a kind of vcov.")
    return fit, estimated[0]


def excluded_effects(fit: TwoStageFit, response: Floats, sandwich: Sandwich | None) -> Added:
    """Return what the excluded instruments explain of a combination of the columns."""
    stages = fit.stages
    exogenous = stages.pick(np.delete(stages.regressor_at, stages.endogenous))
    return _explained(fit, exogenous, stages.pick(stages.instrument_at), response, sandwich)


def with_recorded_tests(fit: TwoStageFit) -> TwoStageFit:
    """Return a fit that holds its robust tests, which cannot be made later without the rows."""
    sandwich = fit.meat and fit.meat.choice
    if not sandwich or fit.recorded:
        return fit
    tests = FrozenDict(
        instruments=_instrument_tests(fit, sandwich),
        conditional=_conditional_tests(fit, sandwich),
        effective=_effective(fit, sandwich),
    )
    return replace(fit, recorded_tests=tests)


def warn_if_jointly_weak(instruments: pd.DataFrame, conditional: pd.DataFrame) -> None:
    """Warn of a weakness that the first stages, taken one at a time, would hide."""
    alone, together = instruments["statistic"].iloc[:-2], conditional["statistic"]
    if together.min() < _WEAK <= alone.min():
        warn(
            f"the instruments predict each endogenous regressor, but hardly tell them apart: the "
            f"conditional F of {together.idxmin()} is {together.min():.3g}. See "
            "summary().conditional_f."
        )


def weakness_notes(instruments: pd.DataFrame) -> list[str]:
    """Recommend Anderson and Rubin's interval, if a sole regressor's instruments are weak."""
    first_stages = instruments["statistic"].iloc[:-2]
    if len(first_stages) != 1 or not first_stages.iloc[0] < _WEAK:
        return []
    return [
        f"With a first-stage F below {_WEAK}, these tests may mislead. "
        'Use confint(method="anderson-rubin").'
    ]


def strength(covariance: Covariance) -> float:
    """Return the F of a two-stage fit's excluded instruments; of several, the least conditional.

    It is NaN if it cannot be had under that covariance.
    """
    if covariance.meat and covariance.meat.given is not None:
        return math.nan
    try:
        return float(conditional_tests(covariance)["statistic"].min(skipna=False))
    except RegressError:  # the file holds neither the rows nor the tests
        return math.nan


def first_stage_test(covariance: Covariance) -> Significance | None:
    """Test the excluded instruments of a model from ``first_stage``; None for any other model.

    Its overall F would count the controls too, and can be large when the instruments are useless.
    """
    fit = covariance.fit
    if (excluded := excluded_instruments(fit)) is None:
        return None
    solution, tested = fit.solution, np.zeros(len(fit.layout.names), bool)
    tested[: fit.layout.intercept] = INTERCEPT in excluded
    for term in fit.layout.terms:
        tested[term.columns] = term.label in excluded
    controls = np.flatnonzero(~tested)
    controls = controls[solution.regress(controls).kept] if len(controls) else controls
    factor = solution.augmented(shifted=fit.layout.intercept and not tested[0])[:-1]
    directions = _complement(factor[:, controls])
    count = directions.shape[1]
    wald = covariance.wald(directions, factor[:, -1] @ directions) if count else math.nan
    return Significance.of_wald(wald, count, covariance.joint_df(directions))


def _fit_of(covariance: Covariance) -> TwoStageFit:
    assert isinstance(covariance.fit, TwoStageFit)
    return covariance.fit


def _recorded(covariance: Covariance, name: str) -> Floats | None:
    fit = _fit_of(covariance)
    return fit.recorded_tests.get(name) if covariance.meat is fit.meat else None


def _estimated(fit: TwoStageFit) -> list[int]:
    return [i for i in fit.stages.endogenous.tolist() if not fit.aliased[i]]


def _effective(fit: TwoStageFit, sandwich: Sandwich | None) -> Floats:
    regressors = fit.stages.pick(fit.stages.regressor_at[_estimated(fit)])
    added = [excluded_effects(fit, each, sandwich) for each in regressors.T]
    return np.array([quotient(float(a.qty @ a.qty), float(a.variance.trace())) for a in added])


def _instrument_tests(fit: TwoStageFit, sandwich: Sandwich | None) -> Floats:
    stages = fit.stages
    regressors, instruments = stages.pick(stages.regressor_at), stages.pick(stages.instrument_at)
    exogenous = np.delete(regressors, stages.endogenous, axis=1)
    rows = [
        _f_test_of_added(fit, exogenous, instruments, regressors[:, i], sandwich)
        for i in stages.endogenous
    ]
    fitted, response = stages.projected[:, stages.endogenous], stages.pick(np.array([-1]))[:, 0]
    rows.append(_f_test_of_added(fit, regressors, fitted, response, sandwich))
    rows.append(_hansen(fit, instruments, sandwich) if sandwich else _sargan(fit, instruments))
    return np.array(rows)


def _conditional_tests(fit: TwoStageFit, sandwich: Sandwich | None) -> Floats:
    """The instruments may predict each regressor well, and yet not tell them apart.

    So each is first fitted on the others by two stages, and the instruments must explain what
    that leaves.
    """
    stages, estimated, rows = fit.stages, _estimated(fit), []
    regressors, instruments = stages.pick(stages.regressor_at), stages.pick(stages.instrument_at)
    exogenous = np.delete(regressors, stages.endogenous, axis=1)
    for i in estimated:
        others = np.flatnonzero(~fit.aliased & (np.arange(len(fit.aliased)) != i))
        left = regressors[:, i]
        if len(estimated) > 1:
            own = stages.regress(stages.projected[:, others], int(stages.regressor_at[i]))
            left = regressors[:, np.append(others, i)] @ own.residual_vector()
        rows.append(
            _f_test_of_added(fit, exogenous, instruments, left, sandwich, len(estimated) - 1)
        )
    return np.reshape(rows, (-1, 4))


def _f_test_of_added(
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
    added = _explained(fit, base, extra, response, sandwich)
    count, df = len(added.qty) - spent, added.df
    if count <= 0 or df <= 0:
        return [count, df, math.nan, math.nan]
    wald = added.wald if sandwich else quotient(float(added.qty @ added.qty), added.variance[0, 0])
    return [count, df, wald / count, f_p_value(wald / count, count, df)]


def _explained(
    fit: TwoStageFit, base: Floats, extra: Floats, response: Floats, sandwich: Sandwich | None
) -> Added:
    stages, columns = fit.stages, np.hstack([base, extra])
    solution = stages.regress(columns, response)
    residual = np.column_stack([columns, response]) @ solution.residual_vector()
    regression = Regression(fit, solution, stages.scoring(columns, solution, residual))
    tested = solution.kept >= base.shape[1]
    qty, df = solution.qty[tested], float(regression.df_residual)
    if sandwich is None or df <= 0 or not len(qty):
        return Added(qty, np.eye(len(qty)) * (solution.rss / df if df > 0 else math.nan), df)
    meat = sandwich.estimate(regression)
    variance, directions = meat.matrix[np.ix_(tested, tested)], np.eye(len(tested))[:, tested]
    return Added(
        qty, variance, joint_df(meat.df, directions), meat.floor, joint_scale(meat.df, directions)
    )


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


def _hansen(fit: TwoStageFit, instruments: Floats, sandwich: Sandwich) -> list[float]:
    """Hansen's (1982) J: the minimum of two-step GMM, weighted by the two-stage residuals u.

    With moments m = Z'u of covariance S, and N the directions in which no coefficient moves them,

        J = min over b of (m - Z'X b)' inv(S) (m - Z'X b) = m'N inv(N'S N) N'm.

    S has no factor for small samples. J says nothing unless the clusters outnumber its df.
    """
    stages, residual = fit.stages, fit.stages.residual(fit.solution)
    moments = stages.regress(instruments, residual)
    if not (df := moments.rank - fit.rank):
        return [0, math.nan, math.nan, math.nan]
    scoring = stages.scoring(instruments, moments, residual)
    z, x = (stages.factor @ each.matrix[:, :-1] for each in (scoring, fit.scoring))
    free = _complement(z.T @ x)
    meat = sandwich.estimate(Regression(fit, moments, scoring, corrected=False))
    statistic = quadratic_form(moments.qty @ free, free.T @ meat.matrix @ free, meat.floor)
    statistic = statistic if df <= joint_df(meat.df, free) and not fit.is_perfect else math.nan
    return [df, math.nan, statistic, chi_squared_p_value(statistic, df)]


def _complement(columns: Floats) -> Floats:
    """Return an orthonormal basis of what is orthogonal to some independent columns."""
    return np.linalg.qr(columns, "complete").Q[:, columns.shape[1] :]
