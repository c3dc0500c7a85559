"""The summary of a mixed model."""

import math
from collections.abc import Sequence

from regress.api.results.summary import Summary
from regress.design.dropped_rows import missing_notes
from regress.estimators.mixed.components import variance_table
from regress.estimators.mixed.fit import MixedFit
from regress.findings import Findings, with_notes
from regress.numerals import format_number
from regress.report import mixed as text
from regress.report.describe import baselines, identification_lines
from regress.report.exports import Exhibit
from regress.report.sections import Section
from regress.report.summary import coefficient_heading


class GroupedSummary(Summary):
    """What the summaries of models with random effects share."""

    _fit: MixedFit

    @property
    def variances(self) -> Findings:
        """The variances and covariances of the random effects, and any residual variance."""
        return variances_of(self._fit)

    def _heading(self) -> list[Section]:
        raise NotImplementedError

    def _exhibit(self, layout: str) -> Exhibit:
        fit, fixed = self._fit, super()._exhibit(layout)
        random = text.spread_sheet(fit.components, fit.residual_variance)
        notes = [text.groups_line(fit, fit.components), text.singular_note(fit.components)]
        return Exhibit(fixed.sheet.followed_by(random), [*notes, *fixed.notes])

    def _sections(self) -> Sequence[Section]:
        fit, components = self._fit, self._fit.components
        assert fit.residual_summary is not None
        heading = coefficient_heading(fit).replace("Coefficients", "Fixed effects")
        return [
            *self._heading(),
            "",
            *text.scaled_residuals(fit.residual_summary, math.sqrt(fit.dispersion)),
            *["", "Random effects:"],
            text.variance_sheet(components, fit.residual_variance, both=True),
            text.groups_line(fit, components),
            *missing_notes(fit.sample.tally),
            *["", *([heading, *self._tests()] if fit.names else ["No fixed effect coefficients"])],
            *identification_lines(fit),
            *baselines(fit),
            *self._errors(),
            *text.correlation_sections(fit.names, self._covariance.matrix),
            *text.singular_lines(fit, components),
        ]


class MixedSummary(GroupedSummary):
    """The summary of a model from `lmer`, which is that of R's lmerTest."""

    _fit: MixedFit
    _rounded_alike = 3  # the df too

    @property
    def sigma(self) -> float:
        """The residual standard deviation."""
        return math.sqrt(self._fit.dispersion)

    def _heading(self) -> list[Section]:
        title = f"{title_of(self._fit)}. t-tests use Satterthwaite's method"
        return [title, *text.formula_lines(self._fit.spec), "", criterion_of(self._fit, 1)]


def variances_of(fit: MixedFit) -> Findings:
    """Return lme4's table of the variances."""
    table = variance_table(fit.components, fit.residual_variance)
    return with_notes(table, fit.design.dropped_notes)


def title_of(fit: MixedFit) -> str:
    """Return the first words of a printout."""
    return f"Linear mixed model fit by {'REML' if fit.shrinkage.reml else 'maximum likelihood'}"


def criterion_of(fit: MixedFit, decimals: int) -> Section:
    """Return REML's criterion, or those that follow from ML's."""
    if not fit.shrinkage.reml:
        return text.likelihood_vector(fit, decimals)
    value = format_number(round(fit.criterion, decimals), 7)
    return f"REML criterion at convergence: {value}"
