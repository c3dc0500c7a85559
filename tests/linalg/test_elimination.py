"""The elimination of random effects, against dense matrices."""

from itertools import combinations

import numpy as np
import pytest
from scipy import linalg, sparse

from regress.linalg import coupling
from regress.linalg.crossed import Crossed
from regress.linalg.elimination import GroupEquations
from regress.linalg.levels import Cells
from regress.linalg.nested import Nested

N = 90


def problem(nested, widths):
    """Return some equations, with X and each factor's Z."""
    random, sizes = np.random.default_rng(1), (24, 8, 4)[: len(widths)]
    finest = random.integers(24, size=N)
    codes = [finest * m // 24 if nested else random.integers(m, size=N) for m in sizes]
    x, columns = random.normal(size=(N, 3)), [random.normal(size=(q, N)) for q in widths]
    dummies = [np.eye(m)[own] for m, own in zip(sizes, codes, strict=True)]
    pairs = list(zip(columns, dummies, strict=True))
    cells = {}
    for f, g in combinations(range(len(sizes)), 2):
        first, second = np.nonzero(dummies[f].T @ dummies[g])
        whole = np.einsum("an,nj,bn,nk->abjk", *pairs[f], *pairs[g])
        cells[f, g] = Cells(first, second, whole[:, :, first, second])
    blocks = [np.einsum("an,bn,nj->abj", z, z, d) for z, d in pairs]
    sums = [np.einsum("an,nb,nj->abj", z, x, d) for z, d in pairs]
    z = [np.einsum("an,nj->naj", *pair).reshape(N, -1) for pair in pairs]
    return GroupEquations(x.T @ x, blocks, sums, cells), x, z


def spread(z, covariance):
    return z @ np.kron(covariance, np.eye(z.shape[1] // len(covariance))) @ z.T


@pytest.mark.parametrize("singular", [False, True])
@pytest.mark.parametrize(
    ("kind", "widths"),
    [("nested", (1,)), ("nested", (3,))]
    + [
        (kind, widths)
        for kind in ("nested", "dense", "paired", "batched")
        for widths in [(1, 1), (2, 1, 2), (1, 3, 1)]
    ],
)
def test_every_result_is_that_of_the_dense_covariance(kind, widths, singular, monkeypatch):
    if kind in ("paired", "batched"):
        monkeypatch.setattr(coupling, "_FEW_CELLS", 0)
        monkeypatch.setattr(coupling, "_DENSE_SHARE", 2)
        monkeypatch.setattr(coupling, "_KEPT_PAIRS", 50 if kind == "batched" else 10**6)
    equations, x, z = problem(kind == "nested", widths)
    random = np.random.default_rng(2)
    roots = [np.tril(random.normal(size=(q, q))) for q in widths]
    for root in roots[-2:] * singular:
        root[:, -1] = 0
    directions = [each + each.swapaxes(1, 2) for q in widths for each in [random.random((2, q, q))]]
    adjoint = np.cov(random.normal(size=(3, 9)))
    found = (Nested if kind == "nested" else Crossed)(equations).eliminate(roots)

    inverse = np.linalg.inv(np.eye(N) + sum(map(spread, z, [t @ t.T for t in roots])))
    assert found.log_determinant == pytest.approx(-np.linalg.slogdet(inverse)[1])
    assert found.gram == pytest.approx(x.T @ inverse @ x)

    changes = [spread(own, e) for own, each in zip(z, directions, strict=True) for e in each]
    squares = inverse @ x @ adjoint @ x.T @ inverse
    expected, observed, tangents, hessian = found.derivatives(adjoint, directions)
    for sums, matrix in ((expected, inverse), (observed, squares)):
        slopes = [np.vdot(e, s) for s, each in zip(sums, directions, strict=True) for e in each]
        assert slopes == pytest.approx([np.vdot(change, matrix) for change in changes])
    assert tangents == pytest.approx(-x.T @ inverse @ changes @ inverse @ x)
    second = np.einsum("aij,bji->ab", changes @ inverse, changes @ (2 * squares - inverse))
    assert hessian == pytest.approx(second)

    whole, sizes = np.hstack(z), [each.shape[2] for each in equations.blocks]
    prior = linalg.block_diag(*map(np.kron, [t @ t.T for t in roots], map(np.eye, sizes)))
    effects = np.vstack([each.transpose(0, 2, 1).reshape(-1, 3) for each in found.effects()])
    assert effects == pytest.approx(prior @ whole.T @ inverse @ x)
    functions = [random.normal(size=(5, each.shape[1])) for each in z]
    posterior = prior - prior @ whole.T @ inverse @ whole @ prior
    assert found.variances(list(map(sparse.csr_array, functions))) == pytest.approx(
        np.diag(np.hstack(functions) @ posterior @ np.hstack(functions).T)
    )
