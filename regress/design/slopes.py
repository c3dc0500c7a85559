"""Learn the basis in which each absorbed level has its slopes."""

from dataclasses import replace
from functools import partial

import numpy as np

from regress.design.rows import Rows, slope_variables
from regress.design.sample import Sample
from regress.design.spec import Spec
from regress.errors import DataError
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats
from regress.linalg.slopes import SlopeBasis, learn_basis, level_products

MOST_SLOPES = 10  # of one factor


def with_slopes(spec: Spec, sample: Sample) -> Spec:
    """Return a spec that knows its slopes' bases, from rows that have their final levels."""
    bases = {}
    for f, layout in spec.slope_columns.items():
        label, _, size = spec.groupings[f]
        if (count := len(layout.names)) > MOST_SLOPES:
            raise DataError(f"{label} can have {MOST_SLOPES} absorbed slopes, and has {count}.")
        bases[f] = learn_basis(count, size, partial(_measure, spec, sample, f))
    return replace(spec, slopes=FrozenDict(bases))


def _measure(spec: Spec, sample: Sample, f: int, basis: SlopeBasis) -> Floats:
    blocks: Floats = sample.reduce(partial(_products, spec, f, basis), np.add)
    squares = np.einsum("iim->im", blocks).max(axis=1)
    if not (squares < 1e280).all():
        raise DataError(f"a slope of {spec.absorbed_labels[f]} has too large values. Rescale it.")
    return blocks


def _products(spec: Spec, f: int, basis: SlopeBasis, rows: Rows) -> Floats:
    codes, counted = rows.groups[f], None if rows.counted is None else rows.counted.astype(float)
    with np.errstate(over="ignore", invalid="ignore"):
        values = basis.values(slope_variables(spec, f, rows), codes)
        return level_products(values, codes, spec.groupings[f].size, counted)
