"""Put estimates in a table, with their notes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regress.findings import Findings
from regress.inference.combinations import Estimates, interval_ends, test_headings, with_p_values
from regress.inference.covariance import Covariance
from regress.labels import index_of
from regress.linalg.arrays import Floats


def noted(
    covariance: Covariance,
    values: Floats,
    index: pd.Index,
    columns: Sequence[str],
    notes: Sequence[str],
) -> Findings:
    """Label some numbers, and name their errors if those are not classical."""
    table = Findings(values, index, index_of(columns), copy=False)
    table.notes = (
        *notes,
        *[f"Standard errors: {covariance.title}."] * (covariance.meat is not None),
        *covariance.fit.design.dropped_notes,
    )
    return table


def with_tests(
    covariance: Covariance,
    estimates: Estimates,
    index: pd.Index,
    level: float,
    notes: Sequence[str],
) -> Findings:
    """Return estimates with their errors, tests against zero, and intervals."""
    values, errors = estimates.values, estimates.errors(covariance)
    parts = (
        with_p_values(covariance, values, errors),
        interval_ends(covariance, values, errors, level),
    )
    return noted(
        covariance, np.hstack(parts), index, [*test_headings(covariance), "lwr", "upr"], notes
    )
