"""Extra sums of squares: the rank and the fit that some columns add to others."""

from collections.abc import Sequence

import numpy as np

from regress.linalg.arrays import Floats, Ints, column_norms, triangle_of
from regress.linalg.solution import Solution


def contribution(
    solution: Solution, columns: Ints, absent: Ints | None = None
) -> tuple[int, float]:
    """Return what `columns` add to all the others, apart from those that are `absent`."""
    last = columns if absent is None else np.concatenate([absent, columns])
    if solution.rank < solution.width:
        return _appended(solution, np.delete(np.arange(solution.width), last), columns)
    effects = solution.effects.copy()
    if 0 in last:
        effects[0] += solution.triangle[0, 0] * solution.shift[-1]
    # The rows of the root span the directions that their columns alone can reach.
    triangle = triangle_of(np.vstack([solution.root[last], effects]).T)
    added = triangle[len(last) - len(columns) : len(last), -1]
    return len(added), float(added @ added)


def contributions(solution: Solution, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
    """Return what each group of columns adds to all the others."""
    singles = (solution.coefficients / solution.unscaled_errors) ** 2
    quick = solution.rank == solution.width
    return as_columns(
        [
            (1, singles[at[0]]) if quick and len(at) == 1 else contribution(solution, at)
            for at in groups
        ]
    )


def additions(solution: Solution, base: Ints, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
    """Return what each group of columns adds to the independent columns `base`."""
    factor = solution.augmented(shifted=0 in base[:1])
    basis = np.linalg.qr(factor[:, base]).Q
    left = factor - basis @ (basis.T @ factor)
    lengths = column_norms(left)
    # Only a column far from any doubt of aliasing takes the quick way.
    clear = lengths > 1e-6 * column_norms(factor) + 1e4 * solution.noise
    singles = (left[:, -1] @ (left / np.where(clear, lengths, np.inf))) ** 2
    return as_columns(
        [
            (1, singles[at[0]]) if len(at) == 1 and clear[at[0]] else _appended(solution, base, at)
            for at in groups
        ]
    )


def as_columns(added: Sequence[tuple[int, float]]) -> tuple[Floats, Floats]:
    """Turn pairs of a rank and a sum of squares into an array of each."""
    df, sums = np.array(added, dtype=float).reshape(-1, 2).T
    return df, sums


def _appended(solution: Solution, base: Ints, columns: Ints) -> tuple[int, float]:
    both = solution.submodel(np.concatenate([base, columns]))
    added = both.effects[both.kept >= len(base)]
    return len(added), float(added @ added)
