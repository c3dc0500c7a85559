"""Newton's method for variances and smoothing parameters.

With gradient g and Hessian H = U diag(e) U', the step is -U diag(1/|e|) U'g, which always goes
down (Nocedal and Wright 2006, section 3.4). It is capped, projected onto the bounds, and halved
until the criterion falls. The search ends only where the decrement g'H^-1 g is negligible, no
direction curves down, and no boundary is as good.

The criterion is to be on the scale of a log-likelihood, and the parameters of order one.
"""

import math
from collections.abc import Callable
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy.linalg import lapack

from regress.errors import DataError
from regress.linalg.arrays import Bools, Floats

_MOST_STEPS = 200
_MOST_HALVINGS = 30
_DECREMENT = 1e-14  # the parameters are then within 1e-7 standard errors of the minimum
_SETTLED = 1e-7  # or within this of it, in their own units
_STALLED = 1e-6  # a decrement that will do, if rounding hides any further gain
_ROUNDING = 1e-13  # of the criterion, relative to its size
_FLAT = 1e-13  # the least curvature, relative to the greatest
_NEAR = 1e-2  # a bound is tried once the criterion differs by less than this
_WEAK = 8  # and zero, for a root within so many squared standard errors: it may be another minimum


class Point(Protocol):
    """A criterion at some parameters. A rejected point is asked only for its value."""

    @property
    def value(self) -> float:
        """The criterion: infinite or NaN where it is undefined."""

    @property
    def gradient(self) -> Floats:
        """Its first derivatives."""

    @property
    def hessian(self) -> Floats:
        """Its second derivatives."""


P = TypeVar("P", bound=Point)


class Minimum(NamedTuple, Generic[P]):
    """Where a search ended."""

    parameters: Floats
    point: P
    free: Bools  # which parameters are on no boundary


def minimize(
    criterion: Callable[[Floats], P],
    start: Floats,
    *,
    lower: Floats | float = -np.inf,
    upper: Floats | float = np.inf,
    roots: Bools | None = None,
    longest_step: float = 5.0,
    subject: str = "the variances",
) -> Minimum[P]:
    """Return a local minimum within some bounds, or say that `subject` did not converge.

    `roots` marks the parameters that are square roots, such as standard deviations. They need no
    bound, since their sign is immaterial, but zero is their boundary. Where there are any, the
    `longest_step` of a large parameter is relative to its size.
    """
    search = _Search(criterion, np.asarray(start, float), lower, upper, roots, longest_step)
    if not search.run():
        raise DataError(
            f"the search for {subject} did not converge: the data say too little about them. "
            "Try a simpler model."
        )
    at = search.at
    bounded = (at == search.lower) | (at == search.upper) | (search.roots & (at == 0))
    return Minimum(at, search.point, ~bounded)


class _Search(Generic[P]):
    """The best point so far."""

    def __init__(
        self,
        criterion: Callable[[Floats], P],
        start: Floats,
        lower: Floats | float,
        upper: Floats | float,
        roots: Bools | None,
        longest_step: float,
    ) -> None:
        self.criterion, self.longest_step = criterion, longest_step
        self.lower, self.upper = lower + np.zeros(len(start)), upper + np.zeros(len(start))
        self.roots = np.zeros(len(start), bool) if roots is None else roots
        self.relative = bool(self.roots.any())
        self.bounded = bool(np.isfinite([self.lower, self.upper]).any())
        self.at = self._within(start)
        self.point = criterion(self.at)
        self.rounding = _ROUNDING * (100 + abs(self.point.value))
        self.leapt: set[int] = set()
        self.tried: set[int] = set()

    def run(self) -> bool:
        """Descend, and say whether a minimum was reached."""
        before = np.inf
        for _ in range(_MOST_STEPS):
            point = self.point
            if not math.isfinite(point.value + point.gradient @ point.hessian @ point.gradient):
                return False
            step, decrement, downward = self._newton()
            ended = decrement <= _DECREMENT or (
                decrement < _STALLED / 100
                and (decrement > before / 2 or np.abs(step).max() < _SETTLED)
            )
            before = decrement
            if not ended:
                if (self.bounded and self._leap()) or self._forward(step, decrement):
                    continue
                if decrement > max(_STALLED, 100 * self.rounding):
                    return False
            if not (self._off_saddle(downward) or self._onto_boundary()):
                return True
            before = np.inf
        return False

    def _newton(self) -> tuple[Floats, float, Floats | None]:
        """Return the step, the decrement, and any direction that curves down."""
        gradient, hessian = self.point.gradient, self.point.hessian
        if self.bounded:
            free = self.at != np.where(gradient > 0, self.lower, self.upper)
            gradient, hessian = gradient * free, hessian * free * free[:, None]
        if not len(gradient):
            return gradient, 0.0, None
        scale = np.maximum(np.abs(self.at) * self.relative, 1)
        curvatures, axes, _ = lapack.dsyev(hessian * scale * scale[:, None])
        least = _FLAT * max(float(curvatures[-1]), -float(curvatures[0]), 1)
        axes *= scale[:, None]
        slopes = gradient @ axes
        moves = slopes / np.maximum(np.abs(curvatures), least)
        downward = axes[:, 0] if curvatures[0] < -1e6 * least else None
        if moves @ moves <= self.longest_step**2:
            return -(axes @ moves), float(slopes @ moves), downward
        step = -axes @ np.clip(moves, -self.longest_step, self.longest_step)
        longest = np.abs(step / scale).max()
        return step / max(longest / self.longest_step, 1), float(slopes @ moves), downward

    def _forward(self, step: Floats, decrement: float) -> bool:
        """Near the end, rounding can hide the gain from the value, but not from the slope."""
        at, near = self._within(self.at + step), decrement < _NEAR
        return self._move(at, self.rounding, step * near) or self._along(step / 2, 0)

    def _along(self, step: Floats, slack: float, halvings: int = _MOST_HALVINGS) -> bool:
        return any(self._move(self._within(self.at + step / 2**k), slack) for k in range(halvings))

    def _within(self, at: Floats) -> Floats:
        return np.minimum(np.maximum(at, self.lower), self.upper) if self.bounded else at

    def _move(self, at: Floats, slack: float, step: Floats | None = None) -> bool:
        """Go to a point that is not worse by `slack`, or where a `step` has lost its slope."""
        point = self.criterion(at)
        rise = point.value - self.point.value
        better = bool(-np.inf < rise < slack)
        if step is not None and slack <= rise < _NEAR:
            better = bool(abs(point.gradient @ step) < abs(self.point.gradient @ step) / 10)
        if better:
            self.at, self.point = at, point
        return better

    def _off_saddle(self, downward: Floats | None) -> bool:
        slack = -10 * self.rounding
        return downward is not None and any(
            self._along(sign * downward, slack, 12) for sign in (1, -1)
        )

    def _leap(self) -> bool:
        """Try the bound of a parameter along which the criterion flattens like exp(-t).

        Newton's steps would crawl there. For a exp(-t) + b exp(-2t), the minimum is at infinity
        just when going there gains at least g^2 / H.
        """
        slopes, curvatures = self.point.gradient, self.point.hessian.diagonal()
        bounds = np.where(slopes > 0, self.lower, self.upper)
        flat = (np.abs(slopes) > curvatures / 2) & (slopes**2 < _NEAR * curvatures)
        for j in np.flatnonzero(flat & np.isfinite(bounds) & (bounds != self.at)).tolist():
            if j not in self.leapt:
                self.leapt.add(j)
                if self._move(self._with(j, bounds[j]), -0.999 * slopes[j] ** 2 / curvatures[j]):
                    return True
        return False

    def _onto_boundary(self) -> bool:
        """Try each boundary that the quadratic approximation does not rule out."""
        slopes, curvatures = self.point.gradient, self.point.hessian.diagonal()
        edges = np.where(self.roots, 0, np.where(slopes > 0, self.lower, self.upper))
        distances = np.where(np.isfinite(edges), edges - self.at, 0)
        close = curvatures * distances**2 < np.where(self.roots, 2 * _WEAK, _NEAR)
        near = np.flatnonzero(close & (distances != 0)).tolist()
        if not (near := [j for j in near if j not in self.tried]):
            return False
        self.tried.update(near)
        if len(near) > 1 and self._move(self._with(near, edges[near]), self.rounding):
            return True
        return sum(self._move(self._with(j, edges[j]), self.rounding) for j in near) > 0

    def _with(self, which: int | list[int], values: Floats) -> Floats:
        at = self.at.copy()
        at[which] = values
        return at
