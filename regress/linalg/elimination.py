"""What eliminating random effects gives, however their factors lie.

The effects of factor f have covariance S_f = T_f T_f' in each level, so that the rows have
V = I + Z S Z'. Eliminating them from the cross-products of [Z, X] leaves X'V^-1 X and log |V|
(Bates, Mächler, Bolker and Walker 2015), where X includes the response. A criterion is

    log |V| + phi(X'V^-1 X),    and M, the derivative of phi, is its *adjoint*.

Take one factor, with blocks A, products C with all later columns, and W as in `levels`. Write
J = I - A W, K = J A, B = J C, F = W C and N = B M B', where M is the adjoint of its complement.
A change E in its own covariance, and changes dA and dC from the earlier factors, with
Y = dC - dA F, have these effects, summed over the levels:

    on the complement    -B'E B, and -dC'F - F'Y
    first derivative     tr E (K - N)
    second derivatives   tr E1 K E2 (2N - K)
                         tr E (J dA J' - 2 J Y M B')
                         -tr W dA1 W dA2 - 2 tr W Y1 M Y2'

The adjoint of its own rows is then [W + F M F', -F M].
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from regress.linalg.arrays import Floats, Ints
from regress.linalg.levels import Cells


class GroupEquations(NamedTuple):
    """The cross-products of [Z, X], with the factors in the order of their elimination."""

    gram: Floats
    blocks: Sequence[Floats]  # for each factor: its columns by its columns by levels
    sums: Sequence[Floats]  # its columns by those of X by levels
    cells: Mapping[tuple[int, int], Cells]  # for each factor with each later one

    def recoded(self, basis: Floats) -> "GroupEquations":
        """Return those of some combinations of the columns of X."""
        sums = [basis.T @ each for each in self.sums]
        return self._replace(gram=basis.T @ self.gram @ basis, sums=sums)


class Derivatives(NamedTuple):
    """Those of a criterion, but for the second derivatives of phi itself."""

    expected: Sequence[Floats]  # each factor's sum of the blocks of Z'V^-1 Z
    observed: Sequence[Floats]  # and of Z'V^-1 X M X'V^-1 Z: the gradient is their difference
    tangents: Floats  # the derivative of X'V^-1 X in each direction
    hessian: Floats


class Elimination(ABC):
    """Some equations without their random effects, at one value of the covariances."""

    log_determinant: float  # of V
    gram: Floats  # X'V^-1 X

    @abstractmethod
    def derivatives(
        self, adjoint: Floats, directions: Sequence[Floats] = (), rough: bool = False
    ) -> Derivatives:
        """Differentiate. The second derivatives are along any changes E of each covariance.

        They may be `rough`, which will do for a search.
        """

    @abstractmethod
    def effects(self) -> list[Floats]:
        """Return each factor's effects on each column of X, shaped like its sums."""

    @abstractmethod
    def solve(self, sums: Sequence[Floats]) -> list[Floats]:
        """Return the same for any other columns, given their sums."""

    @abstractmethod
    def row_variances(self, columns: Sequence[Floats], codes: Sequence[Ints]) -> Floats:
        """Return `variances` of z'b, sooner, for rows that have weight in the equations."""

    @abstractmethod
    def variances(self, functions: Sequence[Any]) -> Floats:
        """Return the variance of some linear functions of the effects, were X's part known.

        Each factor gives a sparse matrix, with a row for each function.
        """


class System(ABC):
    """Equations that are ready to be eliminated again and again."""

    is_costly = False  # whether rough second derivatives save much time

    @abstractmethod
    def eliminate(self, roots: Sequence[Floats]) -> Elimination:
        """Eliminate the effects, given the root T of each factor's covariance."""


def traces(left: Floats, right: Floats, first: Floats, second: Floats) -> Floats:
    """Return the sum over the last axis of tr(E1 L E2 R'), for each two directions E1 and E2."""
    (rows, columns), count = left.shape[:2], left.shape[2]
    both = np.dot(left.reshape(rows * columns, count), right.reshape(rows * columns, count).T)
    both = both.reshape(rows, columns, rows, columns).transpose(0, 2, 1, 3)
    return flat(first) @ both.reshape(rows * rows, -1) @ flat(second).T


def flat(stack: Floats) -> Floats:
    """Return each of some arrays as a row."""
    return stack.reshape(len(stack), stack.size // max(len(stack), 1))


def bordered(corner: Floats, side: Floats, own: Floats) -> Floats:
    """Return a symmetric matrix with more rows and columns."""
    size = len(corner)
    whole = np.empty((size + len(own),) * 2)
    whole[:size, :size], whole[size:, size:] = corner, own
    whole[:size, size:], whole[size:, :size] = side, side.T
    return whole
