"""Several models side by side."""

import math
from collections.abc import Sequence

import pandas as pd

from regress.errors import RegressError
from regress.inference.covariance import Covariance
from regress.numerals import format_number
from regress.options import instance, whole_number
from regress.report.describe import response_name
from regress.report.grids import stars
from regress.report.parts import Grid, Part
from regress.report.printout import Tabular
from regress.report.tidy import fit_statistics, tidy_table

_STATISTICS = {
    "r_squared": "R-squared",
    "adj_r_squared": "Adj. R-squared",
    "sigma": "Residual std. error",
    "statistic": "F-statistic",
}


class Comparison(Tabular):
    """Estimates over their standard errors, and fit statistics, with a column for each model."""

    def __init__(
        self, covariances: Sequence[Covariance], names: Sequence[str] | None, digits: int
    ) -> None:
        if names is not None and not (
            isinstance(names, list | tuple) and len(names) == len(covariances)
        ):
            raise RegressError(
                f"names must be a list with a name for each of the {len(covariances)} models."
            )
        self._names = (
            [f"({i + 1})" for i in range(len(covariances))]
            if names is None
            else [instance("each name", name, str, "text") for name in names]
        )
        digits = whole_number("digits", digits, 1, 17)
        terms = dict.fromkeys(
            name for covariance in covariances for name in covariance.fit.layout.names
        )
        footers = [_footer(covariance, digits) for covariance in covariances]
        statistics = dict.fromkeys(label for footer in footers for label in footer)
        self._rows = ["Response", *(label for term in terms for label in (term, "")), *statistics]
        self._columns = []
        for covariance, footer in zip(covariances, footers, strict=True):
            cells = _estimates(covariance, digits)
            body = [cell for term in terms for cell in cells.get(term, ("", ""))]
            self._columns.append(
                [
                    response_name(covariance.fit),
                    *body,
                    *(footer.get(label, "") for label in statistics),
                ]
            )

    @property
    def table(self) -> pd.DataFrame:
        """The cells, as text. For the numbers, use each model's `tidy` and `glance`."""
        return pd.DataFrame(list(zip(*self._columns, strict=True)), self._rows, self._names)

    def _grid(self) -> Grid:
        return Grid(self._rows, self._names, self._columns)

    def _parts(self) -> Sequence[Part]:
        return [
            self._grid(),
            "---\nStandard errors in brackets. *** p < 0.001, ** p < 0.01, * p < 0.05",
        ]


def _estimates(covariance: Covariance, digits: int) -> dict[str, tuple[str, str]]:
    cells = {}
    for term, estimate, error, _, p_value in tidy_table(covariance, None).to_numpy().tolist():
        bracketed = "" if math.isnan(estimate) else f"({format_number(error, digits)})"
        cells[term] = format_number(estimate, digits) + stars(p_value).strip("."), bracketed
    return cells


def _footer(covariance: Covariance, digits: int) -> dict[str, str]:
    figures = fit_statistics(covariance)
    footer = {"Observations": str(covariance.fit.nobs)}
    footer |= {
        label: format_number(figures[name], digits, "") for name, label in _STATISTICS.items()
    }
    footer |= {name.upper(): f"{figures[name]:.1f}" for name in ("aic", "bic") if name in figures}
    return footer if covariance.meat is None else footer | {"Std. errors": covariance.title}
