"""Look for what goes wrong in a generalized linear model, and say what to do about each."""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from regress.diagnostics import auxiliary
from regress.diagnostics.curvature import Curvature
from regress.diagnostics.diagnoses import ALLOWED, ALPHA, Diagnosis, collinearity, on_rows, p_text
from regress.diagnostics.influence import Influence
from regress.errors import counted
from regress.estimators.glm.fit import GeneralizedFit
from regress.tails import Significance, chi_squared_p_value

if TYPE_CHECKING:
    from regress.estimators.glmm.fit import GeneralizedMixedFit


def check(fit: GeneralizedFit) -> dict[str, Diagnosis]:
    """Return a diagnosis of each problem. The tests of added columns are score tests."""
    rows, influence = auxiliary.residual_rows(fit, "check()"), Influence(fit)
    pearson, scale = dispersions(fit)
    df_tests = fit.df_residual if fit.distribution.has_dispersion else math.inf
    curvature = Curvature.of(
        fit, rows, 1, lambda df, added: Significance.of_wald(added / scale, df, df_tests)
    )
    return {
        "Separation": _separation(fit),
        "Overdispersion": overdispersion(fit, pearson),
        "Non-linearity": curvature.of_squares(ALPHA),
        "Wrong link": _link(fit, curvature.powers),
        "Influential rows": _influence(influence),
        "Collinearity": collinearity(fit),
    }


def dispersions(fit: GeneralizedFit) -> tuple[float, float]:
    """Return Pearson's dispersion, and that by which to judge a pattern in the residuals.

    Overdispersion that the model ignores would make any pattern look real.
    """
    residuals = fit.by_row("pearson_residuals")
    pearson = float(residuals @ residuals) / fit.df_residual
    trusted = fit.seen.binary or fit.distribution.has_dispersion
    return pearson, fit.dispersion if trusted else max(1, pearson)


def _separation(fit: GeneralizedFit) -> Diagnosis:
    if not fit.tests_deviance:
        return Diagnosis(False, "Firth's penalty keeps estimates finite, even if there is any")
    if fit.separation is None:
        return Diagnosis(False, "every estimate is finite")
    evidence = f"{counted(fit.separated_rows, 'row')} fitted perfectly; Wald tests do not apply"
    return Diagnosis(True, evidence, fit.infinite_terms, "fit.drop1()")


def overdispersion(fit: "GeneralizedFit | GeneralizedMixedFit", pearson: float) -> Diagnosis:
    """Farrington's form of Pearson's statistic, whose variance holds for small counts too."""
    family, rows = fit.distribution, fit.sample.rows("check()")
    if not fit.has_known_scale:
        return Diagnosis(False, "the model estimates its dispersion")
    mu, weights = fit.by_row("fitted"), np.ones(rows.n) if rows.weights is None else rows.weights
    binomial = fit.family == "binomial"
    at = (weights > binomial) & np.isfinite(fit.by_row("linear"))
    if (binomial and fit.seen.binary and rows.trials is None) or not at.any():
        return Diagnosis(False, "single trials cannot show it")
    mu, y, slack = mu[at], rows.y[at], 1 - fit.by_row("leverage")[at]
    skew = (y - mu) * (1 - 2 * mu * binomial) / np.maximum(family.variance(mu), 1e-300)
    excess = float(np.nansum(fit.by_row("pearson_residuals")[at] ** 2 - skew) - slack.sum())
    df = float((slack * (1 - binomial / weights[at])).sum())
    p_value = float(chi_squared_p_value(max(df + excess, 0), df))
    evidence = f"Pearson's dispersion {pearson:.3g}, {p_text(p_value)}"
    if not p_value < ALPHA or fit.meat is not None:
        return Diagnosis(False, evidence + ALLOWED * (p_value < ALPHA))
    return Diagnosis(True, evidence, cure=f'fit.update(family="quasi{fit.family}")')


def _link(fit: GeneralizedFit, test: Significance | None) -> Diagnosis:
    """Pregibon's test: with the right link, the square of the linear predictor adds nothing."""
    if test is None:
        return Diagnosis(False, "any link gives the same fit")
    other = next(name for name in fit.distribution.links if name != fit.link.name)
    cure = f'rg.compare(fit, fit.update(link="{other}"))'
    flagged = test.p_value < ALPHA
    return Diagnosis(
        flagged, f"square of the linear predictor: {p_text(test.p_value)}", cure=cure * flagged
    )


def _influence(influence: Influence) -> Diagnosis:
    """Flag a row that moves the estimates to the edge of their 50% confidence region."""
    fit = influence.fit
    distances = np.where(influence.leverage < 1, influence.cooks_distance, math.inf)
    bound = float(special.fdtri(max(fit.total_rank, 1), fit.df_residual, 0.5))
    most = np.nanmax(distances[influence.leverage < 1], initial=0)
    evidence = f"largest Cook's distance {most:.2g}, limit {bound:.2g}"
    if alone := int((influence.leverage == 1).sum()):
        evidence += (
            f"; leverage 1 in {counted(alone, 'row')}: a coefficient rests on that row alone, as "
            "when it is the only one of its level"
        )
    return on_rows(influence, evidence, np.flatnonzero(distances > bound), distances)
