"""The summary of an additive model."""

from collections.abc import Sequence

import pandas as pd

from regress.api.results.summary import Summary
from regress.design.dropped_rows import missing_notes
from regress.estimators.additive.fit import AdditiveFit
from regress.findings import Findings, with_notes
from regress.inference.coefficients import coefficient_table, coefficient_tests
from regress.inference.smooths import smooth_table
from regress.options import one_of
from regress.report import additive
from regress.report import summary as text
from regress.report.describe import baselines, dropped_rows
from regress.report.exports import Exhibit
from regress.report.sections import Section, Sheet
from regress.report.sheets import statistics_sheet, with_legend


class AdditiveSummary(Summary):
    """The summary of a model from `gam`. It prints as mgcv's does."""

    _fit: AdditiveFit

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimate, error, statistic and p-value of each coefficient that is no smooth's."""
        count = int((~self._fit.aliased[: self._parametric]).sum())
        return coefficient_table(self._covariance).iloc[:count]

    @property
    def smooths(self) -> Findings:
        """``edf``, ``Ref.df``, ``F`` or ``Chi.sq``, and ``p-value`` of each smooth."""
        return with_notes(smooth_table(self._fit), self._fit.design.dropped_notes)

    @property
    def dispersion(self) -> float:
        """The factor of the variance, or 1 if the family fixes it."""
        return self._fit.dispersion

    @property
    def adj_r_squared(self) -> float:
        """The share of the response's variance that is explained, adjusted for the effective df."""
        return self._fit.scores.adj_r_squared

    @property
    def deviance_explained(self) -> float:
        """The share of the null deviance that is explained."""
        return self._fit.own_figures["deviance_explained"]

    @property
    def _parametric(self) -> int:
        return self._fit.smooths[0].start if self._fit.smooths else len(self._fit.names)

    def _sheet(self, layout: str = "R") -> Sheet:
        table, names = coefficient_tests(self._covariance, quiet=True).columns, self._fit.names
        headings, count = list(table), self._parametric
        columns = [each[:count].tolist() for each in table.values()]
        if one_of("layout", layout, ("R", "book")) == "book":
            return text.book_sheet(names[:count], headings[-2][0], columns)
        return statistics_sheet(names[:count], headings, columns, text.DIGITS, lambda *_: "NA")

    def _smooth_sheet(self) -> Sheet:
        table = self.smooths
        rows, columns = table.index.tolist(), table.to_numpy().T.tolist()
        return statistics_sheet(rows, list(table.columns), columns, text.DIGITS, lambda *_: "NA")

    def _exhibit(self, layout: str) -> Exhibit:
        sheet, smooths = self._sheet(layout), self._smooth_sheet()._replace(corner="Smooth terms")
        if layout == "book":  # which has no stars
            smooths = smooths._replace(headings=smooths.headings[:4], columns=smooths.columns[:4])
        sheet = sheet.followed_by(smooths) if smooths.rows else sheet
        return Exhibit(sheet, missing_notes(self._fit.sample.tally))

    def _sections(self) -> Sequence[Section]:
        fit = self._fit
        sections: list[Section] = [*additive.heading_lines(fit), ""]
        if self._parametric:
            sections += ["Parametric coefficients:", *self._tests(), *baselines(fit), ""]
        if fit.smooths:
            title = "Approximate significance of smooth terms:"
            sections += [title, *with_legend(self._smooth_sheet())]
        last: list[Section] = [
            *additive.summary_lines(fit),
            *text.missing_lines(fit),
            *dropped_rows(fit),
        ]
        return [*sections, "", *last]
