"""One pass over the rows gives the deviance at some coefficients, and the next step's equations."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.estimators.glm.families import Family, Working
from regress.linalg.arrays import Floats, triangle_of
from regress.linalg.blocks import Multiplier, blocks, central_shift, transposed_product
from regress.linalg.crossproducts import GramSum
from regress.linalg.qr import Factor

# What to gather of the weighted [X, working residuals].
Gather = Literal["nothing", "gradient", "products", "factor"]


class Evaluation(NamedTuple):
    """What a pass finds."""

    loss: float  # the deviance, with any penalty; NaN if a mean is out of range
    equations: Any  # as gathered
    max_eta_change: float = (
        math.inf
    )  # the farthest that a linear predictor has moved since the point before
    pearson: float = math.nan  # the squared residuals, with the weights of the point before

    def merge(self, other: "Evaluation") -> "Evaluation":
        """Return what two sets of rows give together."""
        a, b = self.equations, other.equations
        equations = a + b if isinstance(a, np.ndarray) else a and a.merge(b)
        return Evaluation(
            self.loss + other.loss,
            equations,
            max(self.max_eta_change, other.max_eta_change),
            self.pearson + other.pearson,
        )


class Pass(NamedTuple):
    """What a worker is to do. Coefficients are those of the shifted columns, followed by a zero."""

    layout: Layout
    family: Family
    gather: Gather
    shift: Floats | None  # None lets each set of rows choose its own
    point: Floats | None = None  # None for the family's first guess, which no coefficients give
    before: Floats | None = None

    def run(self, rows: Rows) -> Evaluation:
        """Make the pass over some rows."""
        matrix, gather = rows.matrix(self.layout), self.gather
        shift = central_shift(matrix) if self.shift is None else self.shift
        split = None if gather == "factor" else matrix.split
        at, before = (
            None if p is None else Multiplier.of(split, shift, p) for p in (self.point, self.before)
        )
        sums: Any = np.zeros(matrix.width) if gather == "gradient" else None
        if gather == "products":
            sums = GramSum(split, shift)
        deviance = max_eta_change = squares = 0.0
        with np.errstate(all="ignore"):
            for block in blocks(matrix, shift, dense=gather == "factor"):
                part = Part(rows, block.rows)
                eta = None if at is None else block.times(at)
                working = part.working(self.family, eta)
                deviance += part.total(working.deviance)
                if before is not None and eta is not None:
                    moved, more = part.since(self.family, eta, block.times(before), working)
                    max_eta_change, squares = max(max_eta_change, moved), squares + more
                if gather == "gradient":
                    scores = part.weighted(working.root * working.pearson)
                    sums += transposed_product(split, shift, block, scores)
                elif gather != "nothing":
                    root, pearson = part.rooted(working)
                    scaled = block.scaled(root)
                    scaled.dense[-1] = pearson
                    if gather == "products":
                        sums.add(scaled)
                    else:
                        sums = triangle_of(scaled.dense.T, sums)
            if gather == "products":
                sums = sums.total()
            elif gather == "factor":
                sums = Factor(np.zeros((1, matrix.width)) if sums is None else sums, shift)
        if before is None:
            return Evaluation(deviance, sums)
        return Evaluation(deviance, sums, max_eta_change, squares)


class Part:
    """The response, offset and weights of some consecutive rows."""

    __slots__ = "offset", "trials", "weights", "y"

    def __init__(self, rows: Rows, at: slice = slice(None)) -> None:
        self.y = rows.y[at]
        self.offset = None if rows.offset is None else rows.offset[at]
        self.weights = None if rows.weights is None else rows.weights[at]
        self.trials = self.weights if rows.trials is None else rows.trials[at]

    def working(self, family: Family, eta: Floats | None) -> Working:
        """Linearize about a predictor that lacks its offset; for None, about the first guess."""
        if eta is not None:
            return family.for_step(self.y, eta if self.offset is None else eta + self.offset)
        guess = family.link.of(family.start(self.y, 1.0 if self.trials is None else self.trials))
        root, pearson, deviance = family.working(self.y, guess)
        # No coefficients give this predictor yet, so all of it is left for the step to fit.
        rest = guess if self.offset is None else guess - self.offset
        return Working(root, pearson + root * rest, deviance + 0 * guess)

    def since(
        self, family: Family, eta: Floats, before: Floats, working: Working
    ) -> tuple[float, float]:
        """Return how far the predictor has moved, and R's sum of squares for the dispersion."""
        squares = 0.0
        if family.has_dispersion:
            ratio = self.working(family, before).root / working.root
            squares = self.total((np.where(np.isfinite(ratio), ratio, 1) * working.pearson) ** 2)
        before -= eta
        moves = before if self.weights is None else before[self.weights > 0]
        return float(np.abs(moves).max(initial=0)), squares

    def weighted(self, values: Floats) -> Floats:
        """Multiply by the weights."""
        return values if self.weights is None else values * self.weights

    def total(self, values: Floats) -> float:
        """Return a weighted sum."""
        if self.weights is None:
            return float(np.add.reduce(values))
        return float(np.einsum("i,i->", values, self.weights))

    def rooted(self, working: Working) -> tuple[Floats, Floats]:
        """Return what multiplies the columns, and the response, in least squares."""
        if self.weights is None:
            return working.root, working.pearson
        own = np.sqrt(self.weights)
        return working.root * own, working.pearson * own
