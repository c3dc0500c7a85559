"""How the levels of a factor become columns."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from regress.data.contrasts import Contrast
from regress.errors import DataError, counted, listing
from regress.linalg.arrays import Floats, Ints

_MOST_POLY_LEVELS = 95  # R's limit


class Coding(NamedTuple):
    """The columns of one factor in one term: dummies for some levels, or a matrix."""

    names: Sequence[str]
    levels: int
    picked: Ints | None = None
    matrix: Floats | None = None  # columns by levels

    def columns(self, codes: Ints) -> np.typing.NDArray[np.bool_ | np.float64]:
        """Return the columns for some rows, with shape (columns, rows)."""
        if self.matrix is not None:
            return self.matrix.take(codes, axis=1)
        assert self.picked is not None
        return codes == self.picked[:, None]

    def averaged(self) -> "Coding":
        """Return the coding of one level, whose columns are the means of these levels'."""
        if self.matrix is not None:
            return Coding(self.names, 1, matrix=self.matrix.mean(axis=1, keepdims=True))
        return Coding(self.names, 1, matrix=np.full((len(self.names), 1), 1 / self.levels))

    def by_level(self) -> sparse.csr_array:
        """Return the coding as a sparse matrix of levels by columns."""
        if self.picked is None:
            return sparse.csr_array(np.transpose(np.asarray(self.matrix)))
        entries = np.ones(len(self.picked)), (self.picked, np.arange(len(self.picked)))
        return sparse.csr_array(entries, shape=(self.levels, len(self.picked)))


def all_dummies(levels: Sequence[str]) -> Coding:
    """Return a column for every level."""
    return _dummies(levels, len(levels), list(range(len(levels))))


def one_dummy(levels: Sequence[str], level: int) -> Coding:
    """Return the column of one level."""
    return _dummies(levels, len(levels), [level])


def picked_dummies(contrast: Contrast, levels: Sequence[str], names: Sequence[str]) -> Coding:
    """Return a column for every level that the options of ``i()`` pick."""
    return _dummies(names, len(levels), contrast.picked(levels))


def contrast_coding(contrast: Contrast, levels: Sequence[str]) -> Coding:
    """Return the columns that `contrast` gives to a factor."""
    size = len(levels)
    if contrast.size not in (None, size):
        raise DataError(
            f"the contrast is for {counted(contrast.size or 0, 'level')}, but the factor has "
            f'{size}. To choose a baseline by name, write relevel(g, ref = "b").'
        )
    if contrast.name in ("contr.treatment", "contr.SAS"):
        base = size - 1 if contrast.name == "contr.SAS" else contrast.base
        if base >= size:
            raise DataError(f"base is {base + 1}, but there are only {size} levels.")
        picked = [*range(base), *range(base + 1, size)][: contrast.count]
        names = [str(i + 1) for i in range(size)] if contrast.numbered else levels
        return _dummies(contrast.row_names or names, size, picked)
    matrix = _given(contrast, levels) if contrast.name == "matrix" else _named(contrast.name, size)
    names = list(contrast.column_names) or [str(i + 1) for i in range(len(matrix))]
    if contrast.name == "contr.poly":
        names = [".L", ".Q", ".C", *(f"^{i}" for i in range(4, size))][: size - 1]
    return Coding(names[: contrast.count], size, matrix=matrix[: contrast.count])


def _dummies(names: Sequence[str], size: int, picked: list[int]) -> Coding:
    return Coding([names[i] for i in picked], size, np.array(picked, np.min_scalar_type(-size)))


def _given(contrast: Contrast, levels: Sequence[str]) -> Floats:
    matrix = np.array(contrast.matrix)
    if len(matrix) != len(levels) or set(contrast.row_names or levels) != set(levels):
        raise DataError(f"the contrast matrix must have a row for each of {listing(levels)}.")
    if contrast.row_names:
        matrix = matrix[[contrast.row_names.index(level) for level in levels]]
    return np.ascontiguousarray(matrix.T)


@lru_cache(maxsize=16)
def _named(name: str, size: int) -> Floats:
    if name != "contr.poly":
        from formulaic.transforms.contrasts import HelmertContrasts, SumContrasts  # slow to import

        maker = SumContrasts() if name == "contr.sum" else HelmertContrasts()
        return np.ascontiguousarray(maker.get_coding_matrix(range(size)).to_numpy(float).T)
    if size > _MOST_POLY_LEVELS:
        raise DataError(
            f"polynomial contrasts allow {_MOST_POLY_LEVELS} levels, not {size}. Choose others."
        )
    # Evaluating the recurrence loses orthogonality at high degrees; its eigenvectors do not.
    k = np.arange(1, size)
    vectors = np.linalg.eigh(np.diag(np.sqrt(k**2 * (size**2 - k**2) / (4 * k**2 - 1)), -1))[1]
    # Noise in place of a zero would make a real column, with a huge coefficient, in a sparse cell.
    return np.where(np.abs(vectors[1:]) < 1e-14, 0, vectors[1:] * np.sign(vectors[0]))
