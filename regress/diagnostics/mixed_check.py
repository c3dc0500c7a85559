"""Look for the common problems of a mixed model, and say what to do about each."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regress.diagnostics.curvature import square_of
from regress.diagnostics.diagnoses import (
    ALPHA,
    Diagnosis,
    call,
    collinearity,
    outliers,
    p_text,
)
from regress.diagnostics.glm_check import overdispersion
from regress.diagnostics.influence import Influence
from regress.errors import RegressError, quietly
from regress.estimators.fit import Fit
from regress.estimators.glmm.fit import GeneralizedMixedFit
from regress.estimators.mixed.fit import MixedFit
from regress.estimators.mixed.standardization import term_label
from regress.inference.coefficients import coefficient_tests
from regress.inference.covariance import Covariance
from regress.tails import chi_squared_p_value, t_multiplier

_MOST_REFITS = 20
_MOST_SLOPES = 4  # of one term
_POINTS = 25  # of quadrature
_MOST_MOVE, _MOST_CHANGE = 0.25, 0.1  # of a coefficient, in errors; and of an SD, as a share


def check(fit: MixedFit, simpler: str) -> dict[str, Diagnosis]:
    """Return a diagnosis of each problem. The call `simpler` is the cure for a singular fit."""
    influence = Influence(fit)
    own = {"Non-constant variance": _variance(influence), "Outliers": outliers(influence)}
    return _with_common(fit, simpler, own)


def generalized_check(fit: GeneralizedMixedFit, simpler: str) -> dict[str, Diagnosis]:
    """Return the same for counts."""
    own = {"Overdispersion": _overdispersion(fit)}
    if fit.points == 1 and fit.shrinkage.problem.variance_count == 2:  # one scalar term
        own["Poor approximation"] = _laplace(fit)
    return _with_common(fit, simpler, own)


def _laplace(fit: GeneralizedMixedFit) -> Diagnosis:
    """Compare Laplace's approximation with quadrature, which gives the likelihood itself."""
    try:
        with quietly():
            exact = fit.by_quadrature(_POINTS)
    except RegressError:
        return Diagnosis(False, "quadrature gives no fit to compare")
    moves = np.abs(exact.coefficients - fit.coefficients) / Covariance(exact).errors
    move, (before, after) = np.nanmax(moves, initial=0), (f.spreads[2] ** 0.5 for f in (fit, exact))
    flagged = bool(move > _MOST_MOVE or abs(after - before) > _MOST_CHANGE * max(after, 1))
    evidence = (
        f"from Laplace's to quadrature, coefficients move by up to {move:.2f} standard errors, "
        f"and the groups' SD from {before:.3g} to {after:.3g}"
    )
    return Diagnosis(flagged, evidence, cure=f"fit.update(quadrature={_POINTS})" * flagged)


def _overdispersion(fit: GeneralizedMixedFit) -> Diagnosis:
    if any(each.levels >= fit.nobs for each in fit.components):
        return Diagnosis(False, "an effect for each row allows for it")
    influence = Influence(fit)
    pearson = influence.pearson @ influence.pearson / (fit.nobs - influence.leverage.sum())
    found = overdispersion(fit, float(pearson))
    if not found.cure:
        return found
    if pearson <= 1:  # shrunken effects bias the test where counts are small and groups many
        return Diagnosis(False, f"Pearson's dispersion {pearson:.3g}")
    if fit.family == "poisson":
        return found._replace(cure='fit.update(family="negative.binomial")')
    cure = 'fit.update(". ~ . + (1 | row)", data=data.assign(row=range(len(data))))'
    return found._replace(cure=cure)


def _with_common(fit: MixedFit, simpler: str, own: dict[str, Diagnosis]) -> dict[str, Diagnosis]:
    singular = [term_label(fit.spec, each.term) for each in fit.components if each.is_singular]
    evidence = "a variance is zero, or a correlation perfect" if singular else "no variance is zero"
    return {
        "Singular fit": Diagnosis(bool(singular), evidence, singular, simpler * bool(singular)),
        "Missing random slope": _best(list(_slopes(fit)), "no slope differs by group"),
        "Non-linearity": _best(list(_squares(fit)), "no square of a predictor helps"),
        **own,
        "Unusual groups": _groups(fit),
        "Collinearity": collinearity(fit),
    }


_Trial = tuple[float, str, str]  # a p-value, what was added, and the formula that adds it


def _best(trials: list[_Trial], otherwise: str) -> Diagnosis:
    found = sorted(each for each in trials if each[0] < ALPHA / len(trials))
    if not found:
        return Diagnosis(False, otherwise)
    p_value, added, formula = found[0]
    where = [each[1] for each in found]
    return Diagnosis(True, f"{added}: {p_text(p_value)}", where, call("fit.update", formula))


def _refitted(fit: Fit, formula: str) -> Fit | None:
    """Return a larger model on the same rows, if the data can identify it."""
    request = fit.estimator.revise(fit.design.request_again(), formula)
    request = replace(request, extra_na_variables=fit.spec.request.framed)
    try:
        with quietly():
            return fit.estimator.fit(request, fit.sample.data.copy(), fit.spec.bindings.scope())
    except RegressError:
        return None


def _slopes(fit: MixedFit) -> Iterator[_Trial]:
    """Try a random slope of each term by each factor. Without one, errors can be too small."""
    spec, grouped = fit.spec, fit.spec.request.grouped
    assert grouped is not None
    fixed = replace(spec.terms, bars=()).restricted(spec.terms.terms).text
    labels = [term_label(spec, t) for t in range(len(grouped.terms))]
    pairs = [
        (t, each)
        for t, term in enumerate(grouped.terms)
        for each in fit.layout.terms
        if term.columns.intercept
        and len(each.term) == 1
        and len(each.names) <= _MOST_SLOPES
        and not any(o.factor == term.factor and each.term in o.columns.terms for o in grouped.terms)
    ]
    for t, each in pairs[:_MOST_REFITS]:
        factor, columns, _ = grouped.terms[t]
        added = f"({columns.right} + {spec.terms.node(each.term).label} | {grouped.labels[factor]})"
        formula = " + ".join([fixed, *labels[:t], added, *labels[t + 1 :]])
        if larger := _refitted(fit, formula):
            ratio = 2 * (larger.measures.loglik - fit.measures.loglik)
            df = larger.measures.parameters - fit.measures.parameters
            yield float(chi_squared_p_value(max(ratio, 0), df)), added, formula


def _squares(fit: MixedFit) -> Iterator[_Trial]:
    numbers = [
        each.term[0]
        for each in fit.layout.terms
        if len(each.term) == len(each.names) == 1 and each.term[0] not in fit.spec.factors
    ]
    for key in numbers[:_MOST_REFITS]:
        square = square_of(fit.spec.terms.variables[key]).label
        larger = _refitted(fit, formula := f". ~ . + {square}")
        if larger and larger.rank > fit.rank and square in larger.names:
            p_values = coefficient_tests(Covariance(larger), quiet=True).p_values
            yield float(p_values[larger.names.index(square)]), square, formula


def _variance(influence: Influence) -> Diagnosis:
    """Koenker's test against the fitted values. A residual counts for one less its leverage."""
    fit, counted = influence.fit, influence.rows.counted
    used = np.isfinite(influence.standardized) & (True if counted is None else counted)
    fitted, squares = fit.by_row("fitted")[used], influence.standardized[used] ** 2
    if not np.ptp(fitted) > 1e-9 * fit.dispersion**0.5 or not np.ptp(squares) > 0:
        return Diagnosis(False, "the fitted values do not vary")
    statistic = influence.slack[used].sum() * np.corrcoef(fitted, squares)[0, 1] ** 2
    flagged = (p_value := float(chi_squared_p_value(statistic, 1))) < ALPHA
    return Diagnosis(
        flagged, f"against the fit, {p_text(p_value)}", cure="fit.plot(which=3)" * flagged
    )


def _groups(fit: MixedFit) -> Diagnosis:
    """A predicted effect has the variance of the true ones, less that of its own error."""
    effects, errors = fit.random_effects(), fit.random_effects(errors=True)
    sizes, places = [], []
    for label, table in effects.items():
        whole = np.hstack([e.covariance.diagonal() for e in fit.components if e.factor == label])
        left = whole - errors[label].to_numpy() ** 2
        own = np.abs(table.to_numpy()) / np.sqrt(np.where(left > 1e-9 * whole, left, np.inf))
        sizes.append(own.max(axis=1))
        places.append((label, table.index))
    shapes = fit.shrinkage.problem.standardization  # whose levels are those with weight
    count = sum(shapes.levels[term.factor] * len(term.scales) for term in shapes.terms)
    bound = t_multiplier(1 - ALPHA / count, np.inf)
    where = [
        f"{label} {level}"
        for own, (label, levels) in zip(sizes, places, strict=True)
        for level in levels[own > bound]
    ]
    evidence = f"largest standardized effect {max(map(np.max, sizes)):.2f}, limit {bound:.2f}"
    return Diagnosis(bool(where), evidence, where, "rg.plots.random_effects(fit)" * bool(where))
