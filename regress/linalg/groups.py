"""Sums within groups of rows."""

import numpy as np
from scipy import sparse

from regress.linalg.arrays import Floats, Ints

_FEW_ROWS = 4000  # up to here, making a sparse matrix takes longer than the sums


def group_sums(columns: Floats, codes: Ints, count: int, scale: Floats | None = None) -> Floats:
    """Return the sums of some columns times `scale`, with shape (columns, groups)."""
    sums = np.empty((len(columns), count))
    if len(codes) <= _FEW_ROWS:
        for total, column in zip(sums, columns if scale is None else columns * scale, strict=True):
            total[:] = np.bincount(codes, column, count)
        return sums
    # A sparse column adds up its repeated entries, faster than bincount.
    codes = codes.astype(np.result_type(codes, np.int32), copy=False)
    entries = columns[0], codes, np.array([0, len(codes)], codes.dtype)
    adder, one = sparse.csc_array(entries, shape=(count, 1)), np.ones(1)
    product = np.empty(len(codes))
    for total, column in zip(sums, columns, strict=True):
        adder.data = column if scale is None else np.multiply(column, scale, out=product)
        total[:] = adder @ one
    return sums
