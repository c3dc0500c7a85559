"""Extra sums of squares: the rank and the fit that some columns add to others."""

from collections.abc import Sequence

import numpy as np

from regress.linalg.arrays import Floats, Ints, column_norms, orthonormal
from regress.linalg.coefficients import Coefficients
from regress.linalg.solution import Solution


def own_directions(estimates: Coefficients, columns: Ints, absent: Ints | None = None) -> Floats:
    """Return a basis of what `columns` add to all the others, apart from those that are `absent`.

    Its vectors are orthonormal combinations of the coordinates, one to a column.
    """
    if absent is None or not len(absent):
        return orthonormal(estimates.hypotheses(columns).T)
    before, both = (estimates.hypotheses(at) for at in (absent, np.concatenate([absent, columns])))
    basis = orthonormal(both.T)
    if len(both) == len(absent) + len(columns) == len(before) + len(columns):
        return basis[:, len(before) :]
    return basis @ np.linalg.svd(orthonormal(before.T).T @ basis).Vh[len(before) :].T


def contribution(
    solution: Solution, columns: Ints, absent: Ints | None = None
) -> tuple[int, float]:
    """Return the rank and the sum of squares of `own_directions`."""
    added = solution.coordinates(columns) @ own_directions(solution, columns, absent)
    return len(added), float(added @ added)


def contributions(solution: Solution, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
    """Return what each group of columns adds to all the others."""
    singles = (solution.coefficients / solution.unscaled_errors) ** 2
    df = np.ones(solution.width)
    if solution.rank < solution.width:  # a column in a dependence adds nothing
        df = solution.padded(~solution.shares.any(axis=1))
        df[: solution.intercept] = np.nan  # its part in one depends on the shift
        singles = solution.padded(singles) * df
    return as_columns(
        [
            (df[at[0]], singles[at[0]])
            if len(at) == 1 and df[at[0]] >= 0
            else contribution(solution, at)
            for at in groups
        ]
    )


def additions(solution: Solution, base: Ints, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
    """Return what each group of columns adds to the independent columns `base`."""
    factor = solution.augmented(shifted=0 in base[:1])
    basis = orthonormal(factor[:, base])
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


def as_columns(added: Sequence[tuple[float, float]]) -> tuple[Floats, Floats]:
    """Turn pairs of a rank and a sum of squares into an array of each."""
    df, sums = np.array(added, dtype=float).reshape(-1, 2).T
    return df, sums


def _appended(solution: Solution, base: Ints, columns: Ints) -> tuple[int, float]:
    both = solution.regress(np.concatenate([base, columns]))
    added = both.qty[both.kept >= len(base)]
    return len(added), float(added @ added)
