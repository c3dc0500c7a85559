"""The pieces of a mixed model's printout, as lme4 has them."""

import json
import math
import textwrap
from collections.abc import Sequence

import numpy as np

from regress.design.spec import Spec
from regress.estimators.fit import Fit
from regress.estimators.mixed.components import Component, named_spreads, simpler_formula
from regress.estimators.residuals import ResidualSummary
from regress.linalg.arrays import Floats, quotient
from regress.numerals import format_number, format_numbers, zap_small
from regress.report.describe import call_options, wrapped
from regress.report.sections import WIDTH, Section, Sheet, Vector, flush_right

_MOST_CORRELATED = 12  # with more coefficients, their correlations are not shown
_SHORT = 6


def formula_lines(spec: Spec) -> list[str]:
    """Return the formula, and any weights and subset."""
    options = call_options(spec)
    named = [
        (name.title(), options[name])
        for name in ("formula", "weights", "subset")
        if name in options
    ]
    return [f"{name:>7}: {wrapped(text)}" for name, text in named]


def likelihood_vector(fit: Fit, decimals: int) -> Vector:
    """Return the criteria of a fit by maximum likelihood."""
    measures = fit.measures
    values = [measures.aic, measures.bic, measures.loglik, -2 * measures.loglik]
    cells = format_numbers([round(value, decimals) for value in values], 15)
    left = f"{fit.nobs - measures.parameters:.0f}"
    return Vector(["AIC", "BIC", "logLik", "-2*log(L)", "df.resid"], [*cells, left])


def scaled_residuals(residuals: ResidualSummary, sigma: float) -> list[Section]:
    """Return the quartiles of the residuals in units of their standard deviation."""
    heading = f"Scaled residuals{' (approximate quartiles)' * residuals.approximate}: "
    values = zap_small([value / sigma for value in residuals.values], 5)
    return [heading, Vector(residuals.names, format_numbers(values, 4))]


def variance_sheet(components: Sequence[Component], residual: float | None, both: bool) -> Sheet:
    """Write the standard deviations and correlations; with `both`, the variances too."""
    rows = [(each, i) for each in components for i in range(len(each.names))]
    last = [""] * (residual is not None)
    variances = [each.covariance[i, i] for each, i in rows] + [residual or 0.0] * len(last)
    columns = {
        "Groups": [each.group * (i == 0) for each, i in rows] + ["Residual"] * len(last),
        "Name": [each.names[i] for each, i in rows] + last,
        **({"Variance": flush_right(format_numbers(variances, 4))} if both else {}),
        "Std.Dev.": flush_right(format_numbers(list(map(math.sqrt, variances)), 4)),
    }
    correlations = [
        [_correlation(each.correlations[i, j]) if j < i else "" for each, i in rows] + last
        for j in range(max(len(each.names) for each in components) - 1)
    ]
    correlations = list(map(flush_right, correlations))
    headings = [*columns, *["Corr"][: len(correlations)], *[""] * (len(correlations) - 1)]
    cells = [*columns.values(), *correlations]
    return Sheet([""] * len(variances), headings, cells, range(len(cells)))


def groups_line(fit: Fit, components: Sequence[Component]) -> str:
    """Count the rows, and the levels of each factor."""
    counts = {each.factor: each.levels for each in components}
    groups = "; ".join(f"{label}, {count}" for label, count in counts.items())
    return f"Number of obs: {fit.nobs}, groups:  {groups}"


def correlation_sections(names: Sequence[str], covariance: Floats) -> list[Section]:
    """Return the correlations of a few fixed effects."""
    known = np.flatnonzero(~np.isnan(covariance.diagonal())).tolist()
    if not 1 < len(known) <= _MOST_CORRELATED:
        return []
    errors = np.sqrt(covariance.diagonal())
    values = quotient(covariance, np.outer(errors, errors))
    columns = [[f"{values[i, j]:z6.3f}" * (i > j) for i in known[1:]] for j in known[:-1]]
    headings = [_abbreviated(names[j], _SHORT) for j in known[:-1]]
    rows = [_abbreviated(names[i], 11) for i in known[1:]]
    return ["", "Correlation of Fixed Effects:", Sheet(rows, headings, columns, range(len(rows)))]


def singular_lines(fit: Fit, components: Sequence[Component]) -> list[str]:
    """Say what is on a boundary, and offer a formula without it."""
    if not (note := singular_note(components)):
        return []
    note += " The estimates stand. A simpler model to try:"
    return [textwrap.fill(note, WIDTH), f"  {simpler_call(fit, components)}"]


def spread_sheet(components: Sequence[Component], residual: float | None) -> Sheet:
    """Write a row for each standard deviation and correlation, to go below the fixed effects."""
    spreads = named_spreads(components)
    if residual is not None:
        spreads["Residual SD"] = math.sqrt(residual)
    cells = [format_number(value, 4) for value in spreads.values()]
    return Sheet(list(spreads), ["Estimate"], [cells], corner="Random effects")


def singular_note(components: Sequence[Component]) -> str:
    """Say what is on a boundary, if anything is."""
    causes = [_boundary(each) for each in components if each.is_singular]
    return f"Singular fit: {'; '.join(causes)}." if causes else ""


def simpler_call(fit: Fit, components: Sequence[Component]) -> str:
    """Write the call of a model without what is singular."""
    formula = json.dumps(simpler_formula(fit.spec, components), ensure_ascii=False)
    if any(each.root.any() for each in components):
        return f"fit.update({formula})"
    shown = fit.estimator.shown_options
    options = "".join(f", {name}={shown[name]}" for name in ("family", "link") if name in shown)
    return f"rg.{fit.estimator.function.removesuffix('er')}({formula}, data{options})"


def _boundary(component: Component) -> str:
    names, factor = " and ".join(component.names), component.factor
    if not component.root.any():
        return f"{names} {'do' if len(component.names) > 1 else 'does'} not vary by {factor}"
    how = "perfectly correlated" if len(component.names) == 2 else "linearly dependent"
    return f"the effects of {names} by {factor} are {how}"


def _correlation(value: float) -> str:
    return "NaN" if math.isnan(value) else f"{value:z.2f}"


def _abbreviated(name: str, length: int) -> str:
    """Shorten a name as R's ``abbreviate`` does: from its end, by vowels and then by letters."""
    letters = list(name)
    for dropped in ("aeiou".__contains__, str.islower, str.isprintable):
        for i in range(len(letters) - 1, 0, -1):
            if len(letters) > length and dropped(letters[i]):
                del letters[i]
    return "".join(letters)
