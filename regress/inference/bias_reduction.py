"""Clustered errors that undo the shrinkage of the residuals: CR2, and the jackknife CR3.

Errors of one variance leave residuals of covariance I - F J F', where J holds signs. With F_g the
rows of cluster g, X_g those of its scores and e_g its residuals,

    B_g = I - F_g J F_g',    A_g = pinv(B_g)^p,    meat = sum of (X_g'A_g e_g)(X_g'A_g e_g)'.

The power p is 1/2 for CR2 (Bell and McCaffrey 2002), and 1 for CR3. The pseudo-inverse allows for
effects within clusters (Pustejovsky and Tipton 2018). The variance of c is a sum of squares of
c'X_g'A_g e_g, whose own variances are c'X_g'A_g B_g A_g X_g c, and whose covariances are
-(L_g c)'J (L_h c) with L_g = F_g'A_g X_g. Those give Satterthwaite's df.

No rotation of a cluster's rows changes any of this. So a cluster with more rows than [F, X, e] has
columns is first reduced to its triangular factor.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regress.design.rows import Rows
from regress.errors import RegressError
from regress.estimators.freedom import Satterthwaite
from regress.estimators.predictor import Basis
from regress.estimators.projection import across_clusters, projection_of
from regress.inference.sandwich import Regression, dense_coordinates
from regress.linalg.arrays import Floats, Ints, solve_triangle
from regress.linalg.projection import Projection

POWERS = {"CR2": 0.5, "CR3": 1.0}
MOST_NUMBERS = 50_000_000  # in all the L_g
MOST_WORK = 2e11  # multiplications, roughly

_BATCH_CELLS = 500_000
_NULL = 1e-9


class _Columns(NamedTuple):
    """Builds the matrix [F, X, e] for any of the rows.

    Weights are taken as inverse variances, so that F is the weighted, orthonormal Q. But with a
    `root` L of Q'W Q, the errors have one variance whatever their weights, as in estimatr. Then
    F = [U, V], U = W^½ Q inv(L)', V = W^-½ Q L - U, and V has the negative signs.
    """

    scoring: Basis
    rows: Rows
    projection: Projection
    root: Floats | None = None

    @property
    def rank(self) -> int:
        return self.scoring.matrix.shape[1] - 1

    def orthonormal(self, at: Ints) -> tuple[Floats, Floats]:
        """Return some rows of Q, and their weighted residuals."""
        own = dense_coordinates(self.scoring, self.rows.take(at))
        absorbed = [self.projection.coordinates(at)] if self.projection.width else []
        return np.hstack([own[:-1].T, *absorbed]), own[-1]

    def with_one_variance(self) -> "_Columns":
        """Return the same, with its `root`."""
        assert self.rows.weights is not None
        width = self.rank + self.projection.width
        gram = np.zeros((width, width))
        for at in np.array_split(np.arange(self.rows.n), 1 + self.rows.n * width // _BATCH_CELLS):
            q = self.orthonormal(at)[0]
            gram += q.T * self.rows.weights[at] @ q
        return self._replace(root=np.linalg.cholesky(gram).astype(float))

    def of(self, at: Ints) -> Floats:
        """Return some rows of [F, X, e]."""
        q, residuals = self.orthonormal(at)
        if self.root is None or self.rows.weights is None:
            return np.column_stack([q, q[:, : self.rank], residuals])
        roots = np.sqrt(self.rows.weights[at, None])
        u = solve_triangle(self.root.T, (q * roots).T, transposed=True).T
        v = q / roots @ self.root - u
        return np.column_stack([u, v, q[:, : self.rank] * roots, residuals / roots[:, 0]])


def reduced_meat(
    regression: Regression, rows: Rows, codes: Ints, kind: str
) -> tuple[Floats, Satterthwaite]:
    """Return the meat and the df, for working rows that all have weight, in clusters from 0 on."""
    fit, sizes = regression.fit, np.bincount(codes)
    one_variance = (
        kind == "CR2" and fit.weighted and fit.family == "gaussian" and fit.link.is_identity
    )
    if one_variance:  # even effects within a cluster then tie it to the others
        projection = projection_of(fit.layout, rows, (), "CR2 with weights")
    else:
        projection = across_clusters(fit.layout, rows, codes, kind, dense=True)
    columns = _Columns(regression.scoring, rows, projection)
    signs = np.repeat([1.0, -1.0][: 1 + one_variance], columns.rank + projection.width)
    _refuse_size(kind, sizes, len(signs), columns.rank)
    columns = columns.with_one_variance() if one_variance else columns
    parts = [
        _adjusted(batch, signs, POWERS[kind])
        for batch in _batches(columns, codes, sizes, len(signs) + columns.rank + 1)
    ]
    scores, forms, links = map(np.concatenate, zip(*parts, strict=True))
    variance, count = forms.sum(axis=0), len(sizes)
    if 0 < variance.size < count:  # only the sum of their squares matters
        forms = _triangles(forms.reshape(count, -1)).reshape(-1, *variance.shape)
    scale = (count - 1) / count if kind == "CR3" else 1
    return scale * scores.T @ scores, Satterthwaite(variance, forms, links, signs)


def _refuse_size(kind: str, sizes: Ints, width: int, rank: int) -> None:
    work = 4.0 * width * float(sizes @ np.minimum(sizes, width))
    if len(sizes) * width * rank > MOST_NUMBERS or work > MOST_WORK:
        raise RegressError(
            f"{kind} is too large here: {len(sizes):,} clusters of {sizes.sum():,} rows, with "
            f"{width:,} columns and absorbed levels to adjust for. Absorb the factors that lie "
            "within clusters. With many clusters, the default type serves; with few, wild_test()."
        )


def _batches(columns: _Columns, codes: Ints, sizes: Ints, width: int) -> Iterator[Floats]:
    """Yield stacks of clusters of about one size, padded with rows of zeros."""
    order, starts = np.argsort(codes, kind="stable"), np.cumsum(sizes) - sizes
    classes = np.ceil(4 * np.log2(sizes))
    for each in np.unique(classes):
        alike = np.flatnonzero(classes == each)
        places = np.arange(sizes[alike].max())
        step = max(1, _BATCH_CELLS // (len(places) * width))
        for start in range(0, len(alike), step):
            chosen = alike[start : start + step, None]
            real = places < sizes[chosen]
            stack = np.zeros((*real.shape, width))
            stack[real] = columns.of(order[(starts[chosen] + places)[real]])
            yield _triangles(stack) if len(places) > width else stack


def _triangles(stack: Floats) -> Floats:
    return np.asarray(np.linalg.qr(stack, "r"))


def _adjusted(stack: Floats, signs: Floats, power: float) -> tuple[Floats, Floats, Floats]:
    """Return X'A e, X'A B A X and L for each cluster of a stack."""
    f, x, e = np.split(stack, [len(signs), -1], axis=2)
    values, vectors = np.linalg.eigh(np.eye(stack.shape[1]) - f * signs @ f.swapaxes(1, 2))
    kept = values > _NULL * np.maximum(values[:, -1:], 1)
    gains = kept * np.where(kept, values, 1) ** -power
    turned = vectors.swapaxes(1, 2) @ x * gains[..., None]
    adjusted, across = vectors @ turned, turned.swapaxes(1, 2)
    return (
        (adjusted * e).sum(axis=1),
        across * values[:, None] @ turned,
        f.swapaxes(1, 2) @ adjusted,
    )
