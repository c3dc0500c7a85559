"""The estimator of ``rlm``: M-estimation with the median absolute residual as its scale.

With u the weighted residuals over that scale s, and m and v the mean and variance of psi'(u), the
covariance is Huber's (1981, section 7.6):

    k² s² sum of psi(u)² / (n - p) / m²  inv(X'WX),        k = 1 + p v / (n m²).
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from regress.design.build import Design
from regress.errors import DataError, warn
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.robust.fit import Coordinates, LossEstimator, LossFit, Psi
from regress.linalg.arrays import Floats, median_of
from regress.linalg.cholesky import solve_positive

# Each keeps 95% of the efficiency of least squares on normal errors.
CUTOFFS = {"huber": 1.345, "bisquare": 4.685}
_NORMAL_MAD = 0.6745
_CLOSE = 1e-9  # the last move of the fitted values, over the scale
_MOST_STEPS = 5000
_MANY_ROWS = 1000  # for each column; the weighted cross-products are then a multiple of the plain


def weights_of(name: str, u: Floats) -> Floats:
    """Return psi(u) / u."""
    if name == "huber":
        return CUTOFFS[name] / np.maximum(np.abs(u), CUTOFFS[name])
    return np.maximum(1 - np.minimum(np.abs(u) / CUTOFFS[name], 1) ** 2, 0) ** 2


def slopes_of(name: str, u: Floats) -> Floats:
    """Return psi'(u)."""
    squares = np.minimum(np.abs(u) / CUTOFFS[name], 1) ** 2
    return (squares < 1).astype(float) if name == "huber" else (1 - squares) * (1 - 5 * squares)


@dataclass(frozen=True, eq=False, kw_only=True)
class RobustFit(LossFit):
    """A fit that gives large residuals less weight."""

    estimator: "Robust"
    scale: float
    iterations: int

    shows_residuals = True

    @property
    def figures(self) -> Sequence[str]:
        return "sigma", "df_residual", "nobs"

    @property
    def own_figures(self) -> Mapping[str, float]:
        return {"sigma": self.scale}

    @property
    def psi(self) -> Psi:
        return partial(_psi, self.estimator.psi, self.scale or math.nan)

    def robustness(self, rows: Any) -> Floats:
        """Return the share of its weight that each row keeps."""
        weighted = self.predictor.pearson_residuals(rows)
        return weights_of(self.estimator.psi, weighted / (self.scale or _negligible(rows.y) * 1e3))


@dataclass(frozen=True)
class Robust(LossEstimator):
    """Reweighted least squares, as MASS's, but run until it converges."""

    psi: str
    is_quiet: bool = False

    name = "rlm"

    @property
    def shown_options(self) -> Mapping[str, str]:
        return {} if self.psi == "huber" else {"psi": json.dumps(self.psi)}

    def starting_from(self, fit: Fit) -> Estimator:
        return replace(self, is_quiet=True)

    def solve(self, design: Design) -> Fit:
        rows = self.rows(design)
        columns, given = Coordinates(design.spec, rows, rows.weights), rows.weights
        given = np.ones(rows.n) if given is None else given
        point, u, scale, iterations = self._iterate(columns, given)
        n, rank, slopes = rows.n, columns.plain.rank, slopes_of(self.psi, u)
        dispersion, bread = math.nan, np.full((rank, rank), np.nan)
        if scale:
            mean, psi = slopes.mean(), u * weights_of(self.psi, u)
            inflation = 1 + rank * slopes.var(ddof=1) / (n * mean**2)
            dispersion = float((inflation * scale / mean) ** 2 * (psi @ psi) / (n - rank))
            bread = np.linalg.pinv(columns.gram(given * slopes), 1e-10)
        elif not self.is_quiet:
            warn("most rows are fitted exactly, so the scale is zero, and there are no tests.")
        return RobustFit(
            spec=design.spec,
            sample=design.sample,
            estimator=replace(self, is_quiet=False),
            estimates=columns.estimates(point),
            deviance=dispersion * (n - rank),
            df_residual=n - rank,
            dispersion=dispersion,
            df_tests=n - rank,
            bread=bread,
            scale=scale,
            iterations=iterations,
        )

    def state(self, fit: RobustFit) -> dict[str, Any]:
        return super().state(fit) | {
            "psi": self.psi,
            "scale": fit.scale,
            "iterations": fit.iterations,
        }

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        fields = cls(state["psi"]).restored_fields(design, state)
        return RobustFit(**fields, scale=state["scale"], iterations=state["iterations"])

    def _iterate(self, columns: Coordinates, given: Floats) -> tuple[Floats, Floats, float, int]:
        """Return the point, the scaled residuals, the scale and the number of steps."""
        point, root, n = columns.start, np.sqrt(given), len(given)
        zero, last, move = _negligible(columns.rows.y * root), math.inf, math.inf
        quick = n > _MANY_ROWS * columns.plain.rank
        for count in range(_MOST_STEPS):
            residuals = columns.residuals(point) * root
            if (scale := median_of(np.abs(residuals)) / _NORMAL_MAD) <= zero:
                return point, residuals, 0.0, count
            u = residuals / scale
            if move < _CLOSE * scale + zero / 100:
                return point, u, scale, count
            weights = weights_of(self.psi, u)
            step = columns.sums(weights * residuals * root)
            if quick := quick and math.hypot(*step) < last / 2:  # Newton's, while that gains
                last, step = float(np.linalg.norm(step)), step / slopes_of(self.psi, u).mean()
            else:
                step = _solved(columns.gram(weights * given), step)
            point, move = point + columns.matrix @ step, float(np.linalg.norm(step)) / math.sqrt(n)
        raise DataError(
            f"rlm() did not converge in {_MOST_STEPS:,} steps. Try the other psi, or rq()."
        )


def _solved(gram: Floats, right: Floats) -> Floats:
    if (sound := solve_positive(gram, right)) is not None:
        return sound
    step, _, rank, _ = np.linalg.lstsq(gram, right, rcond=1e-14)
    if rank < len(gram):
        raise DataError(
            "all the rows that could estimate some coefficient are taken for outliers, as in a "
            'small level with a wide spread. Use psi="huber", or merge the level.'
        )
    return np.asarray(step, float)


def _negligible(y: Floats) -> float:
    """Return a residual that is zero but for rounding."""
    some = y[:: len(y) // 1000 + 1]
    return float(1e-12 * median_of(np.abs(some)) or 1e-12 * np.abs(y).mean())


def _psi(name: str, scale: float, residuals: Floats, weights: Floats) -> Floats:
    return residuals * weights_of(name, residuals * np.sqrt(weights) / scale)
