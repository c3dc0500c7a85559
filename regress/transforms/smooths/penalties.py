"""Centre a penalized basis, and turn it so that its penalty is diagonal."""

from typing import NamedTuple

import numpy as np

from regress.linalg.arrays import Floats, orthonormal
from regress.transforms.smooths.basis import Margin


class Penalized(NamedTuple):
    """Some functions, of which the combination b has the roughness |root b|²."""

    functions: Margin
    root: Floats
    null: Floats  # columns that span the combinations without roughness; the first is the constant

    def on(self, combinations: Floats, inverse: Floats) -> "Penalized":
        """Change the basis, given also a left inverse of the change."""
        functions, root = self.functions.times(combinations), self.root @ combinations
        return Penalized(functions, root, inverse @ self.null)

    def centred(self, sums: Floats, by_rotation: bool) -> "Penalized":
        """Keep the combinations that sum to zero over the rows, given the functions' own sums.

        Without rotation, the first function is the constant, and the others lose their means.
        """
        null = without_constant(self.null, sums)
        if by_rotation:
            kept = complement(sums[:, None])
            return self._replace(null=null).on(kept, kept.T)
        identity = np.eye(len(sums))
        return self._replace(null=null).on(without_constant(identity, sums), identity[1:])

    def diagonal(self) -> tuple[Margin, Floats]:
        """Rotate the basis; return it with each function's penalty, which falls to zero."""
        rough = complement(self.null)
        _, roots, turn = np.linalg.svd(self.root @ rough, full_matrices=False)
        turned = np.hstack([rough @ turn.T, orthonormal(self.null)])
        penalty = np.zeros(len(turned))
        penalty[: len(roots)] = np.maximum(roots / roots[-1], 1) ** 2
        return self.functions.times(signed(turned)), penalty


def without_constant(columns: Floats, sums: Floats, constant: int = 0) -> Floats:
    """Take from all other columns the multiple of the `constant` one that centres them."""
    totals = sums @ columns
    centred = columns - np.outer(columns[:, constant], totals / totals[constant])
    return centred[:, np.arange(len(totals)) != constant]


def complement(columns: Floats) -> Floats:
    """Return an orthonormal basis of all that is orthogonal to some independent columns."""
    size, count = columns.shape
    return orthonormal(np.hstack([columns, np.zeros((size, size - count))]))[:, count:]


def signed(vectors: Floats) -> Floats:
    """Settle the signs that rounding would otherwise choose, by a vector of no symmetry."""
    return vectors * np.copysign(1, np.log(np.arange(2, len(vectors) + 2)) @ vectors)
