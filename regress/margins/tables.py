"""Put estimates in a table, with their notes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.inference.coefficients import table_notes
from regress.inference.combinations import Estimates, warn_if_perfect
from regress.inference.covariance import Covariance
from regress.inference.outcomes import outcome_notes
from regress.labels import index_of
from regress.linalg.arrays import Floats


def noted(
    covariance: Covariance, columns: Mapping[str, Floats], index: pd.Index, notes: Sequence[str]
) -> Findings:
    """Label some columns, and name their errors if those are not classical."""
    table = Findings(np.array([*columns.values()]).T, index, index_of(columns), copy=False)
    table._made_with = covariance
    success = [] if covariance.fit.link.classes else outcome_notes(covariance.fit)
    table.notes = *notes, *success, *table_notes(covariance)
    return table


def with_tests(
    covariance: Covariance,
    estimates: Estimates,
    index: pd.Index,
    level: float,
    notes: Sequence[str],
    *,
    logarithms: bool = False,
) -> Findings:
    """Return estimates with errors, tests against zero, and intervals; `logarithms` are undone."""
    warn_if_perfect(covariance.fit)
    tests = estimates.tested(covariance)
    columns = tests.columns | dict(zip(("lwr", "upr"), tests.ends(level), strict=True))
    if logarithms:
        columns |= {name: np.exp(columns[name]) for name in ("Estimate", "lwr", "upr")}
        columns["Std. Error"] = columns["Estimate"] * tests.errors
    return noted(covariance, columns, index, notes)


def by_class(fit: Fit, index: pd.Index) -> pd.Index:
    """Return an index with a row for each of any classes, in place of each of its own."""
    if not (classes := fit.link.classes):
        return index
    own = index.repeat(len(classes))
    levels = [*map(own.get_level_values, range(own.nlevels)), [*classes] * len(index)]
    return pd.MultiIndex.from_arrays(levels, names=[*index.names, fit.response.label])
