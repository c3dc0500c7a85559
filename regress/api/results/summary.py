"""The results of ``summary``."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal

import pandas as pd

from regress.design.dropped_rows import missing_notes
from regress.inference.coefficients import (
    coefficient_table,
    coefficient_tests,
    estimate_notes,
    overall_test,
)
from regress.inference.combinations import warn_if_perfect
from regress.inference.covariance import Covariance
from regress.inference.endogeneity import first_stage_test
from regress.inference.few_clusters import caution_of
from regress.options import one_of
from regress.report import summary as text
from regress.report.describe import (
    absorbed_lines,
    baselines,
    call_sections,
    dropped_rows,
    identification_lines,
)
from regress.report.exports import Exhibit
from regress.report.printout import Printout
from regress.report.sections import Section, Sheet
from regress.report.sheets import with_legend
from regress.tails import Significance

Layout = Literal["R", "book"]


class Summary(Printout):
    """The coefficient table of a model, with its statistics. It prints as R's ``summary`` does."""

    _rounded_alike = 2  # the estimates, and their errors

    def __init__(self, covariance: Covariance) -> None:
        self._covariance, self._fit = covariance, covariance.fit
        warn_if_perfect(self._fit)

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimate, error, statistic and p-value of each coefficient that is not aliased."""
        return coefficient_table(self._covariance)

    def to_markdown(
        self,
        *,
        caption: str | None = None,
        label: str = "",
        labels: Mapping[str, str] | None = None,
        notes: str | Sequence[str] = (),
        layout: Layout = "R",
    ) -> str:
        """Write the coefficient table as Markdown. In R: ``knitr::kable(coef(summary(fit)))``.

        Parameters
        ----------
        caption, label, labels, notes
            As for every table: see `Table`.
        layout
            R's, or that of the ``"book"`` *An Introduction to Statistical Learning*.

        Returns
        -------
        str
            A pipe table, in which names and levels stay text.

        See Also
        --------
        to_html, to_latex, regress.compare
        """
        return self._exhibit(layout).written("markdown", caption, label, labels, notes)

    def to_html(
        self,
        *,
        caption: str | None = None,
        label: str = "",
        labels: Mapping[str, str] | None = None,
        notes: str | Sequence[str] = (),
        layout: Layout = "R",
    ) -> str:
        """Write the coefficient table as HTML. In R: ``knitr::kable(x, "html")``.

        Parameters
        ----------
        caption, label, labels, notes, layout
            As in `to_markdown`.

        Returns
        -------
        str
            One ``<table>``, without styles.

        See Also
        --------
        to_markdown, to_latex
        """
        return self._exhibit(layout).written("html", caption, label, labels, notes)

    def to_latex(
        self,
        *,
        caption: str | None = None,
        label: str = "",
        labels: Mapping[str, str] | None = None,
        notes: str | Sequence[str] = (),
        layout: Layout = "R",
    ) -> str:
        """Write the coefficient table as LaTeX. In R: ``xtable::xtable(fit)``.

        Parameters
        ----------
        caption, label, labels, notes, layout
            As in `to_markdown`.

        Returns
        -------
        str
            A ``tabular`` that needs booktabs; inside a ``table``, if there is a caption or a label.

        See Also
        --------
        to_markdown, to_html
        """
        return self._exhibit(layout).written("latex", caption, label, labels, notes)

    def _exhibit(self, layout: str) -> Exhibit:
        fit = self._fit
        theta = f", theta = {fit.theta:.4g}" if fit.theta else ""
        family = "" if fit.link.classes else f"Family: {fit.family}{theta}. "
        is_plain = fit.family == "gaussian" and fit.link.is_identity
        notes = [
            *estimate_notes(self._covariance),
            *[f"{family}Link: {fit.link.name}."] * (not is_plain),
            *map(str.strip, absorbed_lines(fit)),
            *self._errors(),
            *(f"Note: {note}" for note in fit.identification_notes),
            *missing_notes(fit.sample.tally),
        ]
        return Exhibit(self._sheet(layout), notes)

    def _sheet(self, layout: str = "R") -> Sheet:
        table = coefficient_tests(self._covariance, quiet=True).columns
        headings, columns = list(table), [each.tolist() for each in table.values()]
        if one_of("layout", layout, ("R", "book")) == "book":
            return text.book_sheet(self._fit.names, headings[-2][0], [*columns[:2], *columns[-2:]])
        return text.coefficient_sheet(self._fit, headings, columns, self._rounded_alike)

    def _errors(self) -> list[str]:
        if (meat := self._covariance.meat) is None:
            return []
        return [text.errors_line(meat), *caution_of(self._fit, meat).splitlines()]

    def _tests(self) -> list[Section]:
        return with_legend(self._sheet())

    def _tables(self) -> list[Section]:
        fit, errors = self._fit, self._errors()
        if not fit.names:
            return ["No Coefficients", *absorbed_lines(fit)]
        # With absorbed effects, readers expect clustered errors unless they are told otherwise.
        errors = errors or ["Standard errors: classical"] * bool(fit.absorbed)
        return [
            text.coefficient_heading(fit),
            *self._tests(),
            *identification_lines(fit),
            *baselines(fit),
            *text.dummies_hint(fit),
            *(absorbed_lines(fit) or [""] * bool(errors)),
            *errors,
        ]


class LinearSummary(Summary):
    """The summary of a model from `lm`."""

    _rounds_residuals = True
    _fit_lines = "Multiple R-squared:  {},\tAdjusted R-squared:  {} \nF-statistic: {} {}"

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return math.sqrt(self._fit.dispersion)

    @property
    def r_squared(self) -> float:
        """The share of the variation that the model explains."""
        return self._fit.measures.r_squared(self._fit.df_residual)

    @property
    def adj_r_squared(self) -> float:
        """R squared, adjusted for the number of coefficients."""
        return self._fit.measures.adj_r_squared(self._fit.df_residual)

    @cached_property
    def f_test(self) -> Significance | None:
        """The test of all slopes, or of a first stage's excluded instruments; None if none."""
        return self._instruments or overall_test(self._covariance)

    @cached_property
    def _instruments(self) -> Significance | None:
        return first_stage_test(self._covariance)

    def _sections(self) -> Sequence[Section]:
        fit, test = self._fit, self.f_test
        assert fit.residual_summary is not None
        name = "F of excluded instruments" if self._instruments else "F-statistic"
        template = self._fit_lines.replace("F-statistic", name)
        return [
            *call_sections(fit),
            *text.residual_sections(fit, fit.residual_summary, self._rounds_residuals),
            *["", *self._tables(), ""],
            text.sigma_line(self.sigma, fit.df_residual),
            *text.missing_lines(fit),
            *(text.fit_lines(template, self.r_squared, self.adj_r_squared, test) if test else ()),
            *text.within_lines(fit),
            *dropped_rows(fit),
            "",
        ]
