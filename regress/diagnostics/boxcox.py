"""The Box-Cox profile likelihood of a power of the response."""

import math

import numpy as np
from scipy import special

from regress.diagnostics.auxiliary import leftover, testable_rows
from regress.errors import DataError, RegressError
from regress.estimators.fit import Fit
from regress.linalg.arrays import Floats
from regress.tails import find_root

LIMIT = 5.0  # powers are sought between -LIMIT and LIMIT


class PowerLikelihood:
    """The log-likelihood as a function of the power, up to a constant."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.rows = fit, testable_rows(fit, "Box-Cox")
        response = self.rows.response
        if self.rows.offset is not None or response is None:
            raise RegressError("Box-Cox does not apply to a model with an offset.")
        if response.min() <= 0:
            rows = self.rows.named(response <= 0)
            raise DataError(f"Box-Cox needs a positive response, but it is not in {rows}.")
        self.logs = np.log(response)
        self.logs -= self.logs.mean() * fit.layout.intercept  # an intercept absorbs the unit
        self.jacobian = float(self.logs.sum())

    def __call__(self, powers: Floats) -> Floats:
        """Return the log-likelihood at each power."""

        def transformed(at: slice) -> Floats:
            nonzero = np.where(powers == 0, 1e-30, powers)[:, None]
            values = np.expm1(np.minimum(nonzero * self.logs[at], 300)) / nonzero
            return values if self.rows.weights is None else values * np.sqrt(self.rows.weights[at])

        left = leftover(self.fit, self.rows, transformed)
        rss = np.maximum(left.gram.diagonal(), 1e-16 * left.squares)
        return powers * self.jacobian - self.rows.n / 2 * np.log(rss)

    def best(self) -> float:
        """Return the power of greatest likelihood, by zooming in on a grid."""
        low, high = -LIMIT, LIMIT
        for _ in range(4):
            powers = np.linspace(low, high, 9)
            heights = self(powers)
            top = int(np.clip(heights.argmax(), 1, 7))
            low, high = powers[top - 1], powers[top + 1]
        before, at, after = heights[top - 1 : top + 2]
        if not before + after < 2 * at:
            return float(powers[heights.argmax()])
        vertex = powers[top] + (high - low) / 4 * (before - after) / (before - 2 * at + after)
        return float(np.clip(vertex, low, high))

    def interval(self, best: float, level: float) -> tuple[float, float]:
        """Return the powers that a likelihood-ratio test keeps; an end past LIMIT is infinite."""
        floor = self(np.array([best]))[0] - interval_drop(level)

        def end(limit: float) -> float:
            def excess(power: float) -> float:
                return float(self(np.array([power]))[0] - floor)

            if excess(limit) > 0:
                return math.copysign(math.inf, limit)
            return find_root(excess, best, limit, 1e-5)

        return end(-LIMIT), end(LIMIT)


def interval_drop(level: float) -> float:
    """Return how far the log-likelihood falls at the ends of an interval."""
    return float(special.chdtri(1, 1 - level)) / 2
