"""The estimator of ``rq``: the least sum of w r (tau - [r < 0]) (Koenker and Bassett 1978).

Its covariance is Hendricks and Koenker's (1992) sandwich, in which a row's density f comes from the
fits at tau ± h, for Hall and Sheather's (1988) bandwidth h:

    tau (1 - tau) inv(H) X'W²X inv(H),        H = X' diag(w f) X,        f = 2 h / x'(b+ - b-).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import special

from regress.design.build import Design
from regress.errors import warn
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.robust.fit import Coordinates, LossEstimator, LossFit, Psi
from regress.linalg.arrays import Floats, median_of, triangle_of
from regress.linalg.interior import Quantile, analytic_centre, least_quantile_loss, quantile_loss

_FEW_ROWS = 5000  # are solved all at once
_FAR = 1e6  # typical residuals, beyond which the interior-point method loses its way
_ROUNDING = 1e-9  # of a residual, where a typical one is one


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantileFit(LossFit):
    """A conditional quantile."""

    estimator: "QuantileLoss"
    loss: float  # without any weights, as quantreg gives it

    @property
    def figures(self) -> Sequence[str]:
        return "tau", "loss", "df_residual", "nobs"

    @property
    def own_figures(self) -> Mapping[str, float]:
        return {"tau": self.estimator.tau, "loss": self.loss}

    @property
    def quantile(self) -> float:
        return self.estimator.tau

    @property
    def psi(self) -> Psi:
        rows = self.sample.rows("another covariance").without_zero_weights()
        noise = _noise(rows.y)
        least = max(_ROUNDING * _typical(self.predictor.residuals(rows), noise), noise / 100)
        return partial(_psi, self.estimator.tau, self.loss / self.nobs, least)

    def losses(self, observed: Floats, predicted: Floats) -> dict[str, Floats]:
        residuals, tau = observed - predicted, self.estimator.tau
        own = {"Quantile loss": np.maximum(tau * residuals, (tau - 1) * residuals)}
        return own | super().losses(observed, predicted)


@dataclass(frozen=True)
class QuantileLoss(LossEstimator):
    """An exact minimum."""

    tau: float
    is_refit: bool = False  # it gives no warnings, and needs no errors

    name = "rq"

    @property
    def shown_options(self) -> Mapping[str, str]:
        return {"tau": f"{self.tau:g}"}

    def starting_from(self, fit: Fit) -> Estimator:
        return replace(self, is_refit=True)

    def solve(self, design: Design) -> Fit:
        rows, tau = self.rows(design), self.tau
        solver = _Solver(
            Coordinates(
                design.spec, rows, rows.weights if rows.weights is None else rows.weights**2
            )
        )
        point, free = solver.minimum(tau)
        loss = quantile_loss(solver.columns.residuals(point), tau)
        df, rank = rows.n - solver.columns.plain.rank, solver.columns.plain.rank
        turn, dispersion, bread = None, math.nan, np.full((rank, rank), np.nan)
        if not self.is_refit and (slope := solver.slope(tau, point)) is not None:
            size = float(np.trace(slope)) / rank
            turn = triangle_of(slope / size)
            dispersion = tau * (1 - tau) / size**2
            bread = turn @ np.linalg.solve(slope * (loss / rows.n), turn.T)
        elif not self.is_refit:
            warn(
                "the fits at neighbouring quantiles pass through the same rows, as when the "
                "response has many ties, so there are no standard errors. Use bootstrap()."
            )
        if len(free) and not self.is_refit:
            warn("the quantile is not unique: these estimates lie amid others that fit as well.")
        return QuantileFit(
            spec=design.spec,
            sample=design.sample,
            estimator=replace(self, is_refit=False),
            estimates=solver.columns.estimates(point, turn),
            deviance=dispersion * df,
            df_residual=df,
            dispersion=dispersion,
            df_tests=df,
            bread=bread,
            loss=loss,
        )

    def state(self, fit: QuantileFit) -> dict[str, Any]:
        return super().state(fit) | {"tau": self.tau, "loss": fit.loss}

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        return QuantileFit(**cls(state["tau"]).restored_fields(design, state), loss=state["loss"])


class _Solver:
    """Quantile fits of some rows, each of which is multiplied by its weight."""

    def __init__(self, columns: Coordinates) -> None:
        self.columns, self.n, squares = columns, columns.rows.n, columns.rows.weights
        self.weights = np.ones(self.n) if squares is None else np.sqrt(squares)

    def residuals(self, point: Floats) -> Floats:
        return self.columns.residuals(point) * self.weights

    def minimum(self, tau: float, near: Floats | None = None) -> Quantile:
        """Solve for the residuals of a point, and again while those were swollen by an outlier."""
        point, free = self.columns.start if near is None else near, np.empty((0, 0))
        unit, least = math.inf, 0.0  # the first solve is made however small the residuals are
        while True:
            size = _typical(residuals := self.residuals(point), self._noise)
            if not least < size < unit / 1e3:
                break
            before, least = unit, self._noise
            (change, free), unit = self._clipped(residuals, size, tau, near is not None)
            point = point + self.columns.matrix @ change * (unit * math.sqrt(self.n))
            if not unit < before / 10:  # far rows that the fit reaches keep the unit large
                break
        if not (len(free) or self.columns.rows.y.all()):  # where most are zero, the fit may be too
            zero = np.append(np.zeros(len(point) - 1), -1)
            point = zero if np.abs(self.residuals(point - zero)).max() <= self._noise else point
        return Quantile(self._centre(point, free) if len(free) else point, free)

    def _clipped(
        self, residuals: Floats, unit: float, tau: float, is_near: bool
    ) -> tuple[Quantile, float]:
        """Solve with the far residuals brought in, since only their signs count.

        If the fit then nears one, take a larger unit. Return the change, and its unit.
        """
        while True:
            y = np.clip(residuals, -_FAR * unit, _FAR * unit) / unit
            found, far = self._change(y, tau, is_near), np.abs(residuals) > _FAR * unit
            if not far.any() or (self._moved(y, found.coefficients)[far] / y[far]).min() > 0.5:
                return found, unit
            unit *= _FAR / 100

    def _centre(self, point: Floats, free: Floats) -> Floats:
        """Move from inside the set of minima, where no residual changes sign, to its centre.

        Of rows that bound it in one direction only the nearest counts, so that a group's median is
        the midpoint. Such rows have the same angle in a random plane.
        """
        columns, plane = self.columns, np.random.default_rng(0).normal(size=(2, len(free))) @ free
        residuals = columns.residuals(point)
        u, v = (columns.residuals(columns.matrix @ each) for each in plane)
        at = np.flatnonzero(np.hypot(u, v) > 1e-8 * self._lengths / self.weights)
        if not residuals[at].all():  # the set is too thin for its sides to be told apart
            return point
        nearness = (u[at] + 1j * v[at]) / residuals[at]
        order = np.argsort(angles := np.angle(nearness))
        sides = np.cumsum(np.diff(angles[order], prepend=-4) > 1e-9)
        order = order[np.lexsort((-np.abs(nearness[order]), sides))]
        at = np.sort(at[order[np.diff(sides, prepend=0) > 0]])
        change = analytic_centre(free @ columns.dense(at), residuals[at])
        return point + columns.matrix @ (change @ free)

    def slope(self, tau: float, point: Floats) -> Floats | None:
        """Return H in the coordinates; None if it is singular."""
        z = special.ndtri(tau)
        shape = 1.5 * math.exp(-z * z) / (2 * math.pi) / (2 * z * z + 1)
        h = (special.ndtri(0.975) ** 2 * shape / self.n) ** (1 / 3)
        while not h < tau < 1 - h:
            h /= 2
        low, high = (self.minimum(tau + side * h, point).coefficients for side in (-1, 1))
        gaps = self.columns.residuals(low - high)
        least = _ROUNDING * (median_of(np.abs(self.columns.residuals(point))) + np.abs(gaps).mean())
        least = max(least, (noise := _noise(self.columns.rows.y)) / 100)
        slope = self.columns.gram(self.weights * 2 * h / np.where(gaps > least, gaps, np.inf))
        sizes = np.linalg.eigvalsh(slope)
        is_spread = gaps.max() > 10 * noise
        return slope if sizes[0] > 1e-10 * sizes[-1] and is_spread else None

    @cached_property
    def _noise(self) -> float:
        return _noise(self.columns.rows.y * self.weights)

    @cached_property
    def _lengths(self) -> Floats:
        return np.maximum(self.columns.lengths() * self.weights, 1e-100)

    def _dense(self, at: Any) -> Floats:
        return self.columns.dense(at) * (self.weights[at] * math.sqrt(self.n))

    def _moved(self, y: Floats, change: Floats) -> Floats:
        return y + self.residuals(self.columns.matrix @ change * math.sqrt(self.n))

    def _change(self, y: Floats, tau: float, is_near: bool) -> Quantile:
        """Solve for the rows near a guess, with the others summed into one above and one below.

        That is the minimum for all the rows if each is on the side that was guessed (Portnoy and
        Koenker 1997). Those that are not join the near ones.
        """
        n, rank = self.n, self.columns.plain.rank
        count = round((n * rank) ** (2 / 3))
        if n <= max(_FEW_ROWS, 3 * count):
            return least_quantile_loss(self._dense(np.arange(n)), y, tau)
        guess = np.zeros(rank)
        if not is_near:
            at = np.sort(np.random.default_rng(0).choice(n, count, replace=False))
            guess = least_quantile_loss(self._dense(at), y[at], tau).coefficients
        y = self._moved(y, guess)
        scores, half = (
            (y - is_near * np.quantile(y, tau)) / self._lengths,
            count / n / (2 + 2 * is_near),
        )
        wrong = np.zeros(n, bool)
        while True:
            low, high = np.quantile(scores, np.clip([tau - half, tau + half], 0, 1))
            sides = np.array([(scores < low) & ~wrong, (scores > high) & ~wrong])
            at, sums = (
                np.flatnonzero(~sides.any(axis=0)),
                self.columns.sums((sides * self.weights).T),
            )
            x = np.hstack([self._dense(at), sums * math.sqrt(n)])
            found = least_quantile_loss(x, np.append(y[at], sides @ y), tau)
            left = self._moved(y, found.coefficients)
            if not (more := (sides[0] & (left > 0)) | (sides[1] & (left < 0))).any():
                return found._replace(coefficients=guess + found.coefficients)
            wrong, half = (wrong | more, half) if more.sum() < count / 10 else (wrong, 2 * half)


def _noise(y: Floats) -> float:
    """Return a bound on the rounding error of a residual, which neither zeros nor outliers sway."""
    if not (size := median_of(np.abs(y[:: len(y) // _FEW_ROWS + 1]))) and y.any():
        size = np.abs(y[y != 0]).min()
    return 1e-12 * float(size)


def _typical(residuals: Floats, noise: float) -> float:
    """Return the median size of some residuals; or if most are `noise`, that of the others."""
    sizes = np.abs(residuals)
    if (median := float(median_of(sizes))) > noise or not (sizes > noise).any():
        return median
    return float(median_of(sizes[sizes > noise]))


def _psi(tau: float, size: float, least: float, residuals: Floats, weights: Floats) -> Floats:
    """A row that the fit passes through could be on either side, and gets the mean of the two."""
    sides = np.sign(residuals) * (np.abs(residuals) > least)
    return size * (tau - 0.5 + sides / 2)
