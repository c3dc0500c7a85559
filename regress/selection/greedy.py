"""Forward and backward paths: at each size, the one change that leaves the least RSS."""

from collections.abc import Iterator

import numpy as np

from regress.estimators.submodels import Submodel
from regress.linalg.arrays import Bools
from regress.selection.candidates import Candidates


def forward_path(candidates: Candidates, max_size: int) -> Iterator[tuple[Bools, Submodel]]:
    """Yield the models from the empty one up, while a residual degree of freedom is left."""
    chosen = np.zeros(len(candidates.terms), dtype=bool)
    while True:
        now = candidates.solve(chosen)
        yield chosen.copy(), now
        if chosen.sum() == max_size:
            return
        terms = candidates.addable(chosen)
        df, sums = candidates.add_each(now, terms)
        possible = now.rank + df < candidates.nobs
        if not possible.any():
            return
        sums = np.where(possible, sums, -1)
        chosen[terms[np.argmax(sums >= sums.max() * (1 - 1e-12))]] = True  # of equals, the first


def backward_path(candidates: Candidates) -> Iterator[tuple[Bools, Submodel]]:
    """Yield the models from the full one down."""
    chosen = np.ones(len(candidates.terms), dtype=bool)
    while True:
        now = candidates.solve(chosen)
        yield chosen.copy(), now
        if not chosen.any():
            return
        terms = candidates.removable(chosen)[::-1]  # of equals, the last
        chosen[terms[candidates.drop_each(chosen, now, terms)[1].argmin()]] = False
