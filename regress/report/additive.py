"""The lines that mgcv prints of an additive model."""

import textwrap

from regress.estimators.additive.fit import AdditiveFit
from regress.numerals import format_general, format_numbers
from regress.report.describe import success_lines, wrapped
from regress.report.summary import significant


def heading_lines(fit: AdditiveFit) -> list[str]:
    """Return the family and the formula, and say which of two labels is the success."""
    family = fit.distribution
    formula = ["Formula:", wrapped(fit.spec.request.formula), *success_lines(fit.spec)]
    return ["", f"Family: {family.title} ", f"Link function: {family.link.name} ", "", *formula]


def brief_lines(fit: AdditiveFit) -> list[str]:
    """Return the degrees of freedom of each smooth, and the criterion."""
    effective = fit.column_df[0]
    total, score = round(float(effective.sum()), 2), significant(fit.scores.criterion, 7)
    last = ["", f"{fit.score_name} score: {score}     "]
    if not fit.smooths:
        return [f"Total model degrees of freedom {total:g} ", *last]
    each = format_numbers([round(float(effective[t.columns].sum()), 4) for t in fit.smooths], 3)
    lines = textwrap.wrap(f"{' '.join(each)}  total = {total:g}", 80)
    return ["", "Estimated degrees of freedom:", "\n".join(lines) + " ", *last]


def summary_lines(fit: AdditiveFit) -> list[str]:
    """Return the lines that end a summary."""
    figures, name = fit.own_figures, "-" * fit.score_name.endswith("ML") + fit.score_name
    adjusted = format_general(figures["adj_r_squared"], 3).rjust(5)
    explained = format_general(100 * figures["deviance_explained"], 3).rjust(4)
    score = format_general(fit.scores.criterion, 5).rjust(6)
    scale = format_general(fit.dispersion, 5).ljust(8)
    return [
        f"R-sq.(adj) =  {adjusted}   Deviance explained = {explained}%",
        f"{name} = {score}  Scale est. = {scale}  n = {fit.nobs}",
    ]
