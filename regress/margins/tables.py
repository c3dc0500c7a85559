"""Put estimates in a table, with their notes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.inference.coefficients import RatioScale, table_notes
from regress.inference.combinations import Estimates, warn_if_perfect
from regress.inference.covariance import Covariance
from regress.inference.outcomes import outcome_notes
from regress.labels import index_of
from regress.linalg.arrays import Floats


class Origin(NamedTuple):
    """What ``compare`` must know of a table, beyond its numbers."""

    covariance: Covariance
    level: float
    ratios: RatioScale | None = None  # if the estimates are ratios
    is_linear: bool = False  # whether they are differences on the scale of the coefficients


def noted(
    origin: Origin, columns: Mapping[str, Floats], index: pd.Index, notes: Sequence[str]
) -> Findings:
    """Label some columns, and name their errors if those are not classical."""
    table = Findings(np.array([*columns.values()]).T, index, index_of(columns), copy=False)
    table._origin, covariance = origin, origin.covariance
    success = [] if covariance.fit.link.classes else outcome_notes(covariance.fit)
    table.notes = *notes, *success, *table_notes(covariance)
    return table


def with_tests(
    origin: Origin, estimates: Estimates, index: pd.Index, notes: Sequence[str]
) -> Findings:
    """Return estimates with errors, tests against zero, and intervals; or any ratios for them."""
    warn_if_perfect(origin.covariance.fit)
    tests = estimates.tested(origin.covariance)
    columns, ends = tests.columns, tests.ends(origin.level).T
    if ratios := origin.ratios:
        values, ends = ratios.of(tests.values), ratios.of_ends(ends)
        columns |= {"Estimate": values, "Std. Error": ratios.of_errors(values, tests.errors)}
    return noted(origin, columns | {"lwr": ends[:, 0], "upr": ends[:, 1]}, index, notes)


def by_class(fit: Fit, index: pd.Index) -> pd.Index:
    """Return an index with a row for each of any classes, in place of each of its own."""
    if not (classes := fit.link.classes):
        return index
    own = index.repeat(len(classes))
    levels = [*map(own.get_level_values, range(own.nlevels)), [*classes] * len(index)]
    return pd.MultiIndex.from_arrays(levels, names=[*index.names, fit.response.label])
