"""The deviance of a model of classes, as a function of its parameters.

The iteration never sees the columns X, but uncorrelated combinations q = X T of them, of mean
square one, of which any intercept is the first. So nothing in it depends on units, origin or
collinearity. A *point* is the parameters of q.

A few rows that lie very far out would set that mean square alone, and leave the differences among
the others to rounding. Such rows can be given less weight in T, which changes no estimate.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from regress.design.build import Design
from regress.design.bulk import FAR_OUT, Bulk, bulk_of
from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.design.sample import InMemorySample, Sample
from regress.design.solving import least_squares
from regress.errors import DataError, listing
from regress.estimators.links import InverseLink
from regress.estimators.parameters import Parameters
from regress.estimators.predictor import Basis
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import products
from regress.linalg.solution import Solution

_MOST_PARAMETERS = 2_000  # each iteration costs their square for each row
_CACHED_CELLS, _FEWEST_ROWS = 180_000, 500
_TOO_FAR_OUT = 1e11


class Batch(NamedTuple):
    """Few enough rows for their products to stay in the processor's cache."""

    q: Floats  # columns by rows
    classes: Ints
    weights: Floats | None
    offset: Floats | None


class Evaluation(NamedTuple):
    """The deviance at a point, with the derivatives of the log-likelihood."""

    deviance: float
    gradient: Floats
    information: Floats

    def merge(self, other: "Evaluation") -> "Evaluation":
        """Return what two sets of rows give together."""
        return Evaluation(*map(add, self, other))


class Likelihood(InverseLink):
    """The chances of some classes: all the mathematics of one model."""

    classes: Sequence[str]

    @abstractmethod
    def parameters(self, layout: Layout) -> Parameters:
        """Return what each coefficient is."""

    @abstractmethod
    def count(self, width: int) -> int:
        """Return the number of parameters of so many columns."""

    @abstractmethod
    def of_combinations(self, combinations: Floats) -> Floats:
        """Return the map from the parameters of X `combinations` to those of X."""

    @abstractmethod
    def of_dependence(self, dependence: Floats) -> Floats:
        """Return a change of the parameters that changes no chance where X `dependence` is zero."""

    @abstractmethod
    def start(self, width: int, shares: Floats, offset: float) -> Floats:
        """Return the point at which an intercept and a constant offset give each class a share."""

    @abstractmethod
    def evaluate(self, point: Floats, batch: Batch) -> Evaluation:
        """Return the deviance of some rows, and its derivatives."""

    @abstractmethod
    def margins(self, q: Floats, classes: Ints, rivals: Ints) -> Floats:
        """Return combinations of a point, one to a column, with which a row's chance rises."""

    @abstractmethod
    def rivals(self, classes: Ints) -> tuple[Ints, Ints]:
        """Return the row and the rival class of each of the `margins` of some rows."""


class Whitening(Basis):
    """The map from rows to q."""

    def whole(self, rows: Rows) -> Floats:
        """Return q for a few rows."""
        parts = products(rows.matrix(self.layout), self.shift, self.matrix)
        return np.hstack([q for _, q in parts])

    def batches(self, rows: Rows, parameters: int) -> Iterator[Batch]:
        """Yield all the rows, a few at a time."""
        height = max(_FEWEST_ROWS, _CACHED_CELLS // max(parameters, 1))
        for block, q in products(rows.matrix(self.layout), self.shift, self.matrix):
            for start in range(block.start, block.stop, height):
                at = slice(start, min(start + height, block.stop))
                yield Batch(
                    q[:, start - block.start : at.stop - block.start],
                    rows.y[at].astype(np.intp),
                    None if rows.weights is None else rows.weights[at],
                    None if rows.offset is None else rows.offset[at],
                )


@dataclass(frozen=True, eq=False)
class Objective:
    """The deviance of some columns on the rows that have weight."""

    design: Design
    likelihood: Likelihood
    columns: Solution  # of least squares without the rows' own weights, which finds the aliased
    whitening: Whitening
    totals: Floats  # the weight of each class
    start: Floats

    @classmethod
    def of(
        cls, design: Design, layout: Layout, likelihood: Likelihood, bulk: Bulk | None = None
    ) -> "Objective":
        """Prepare the columns of a layout, to suit all the rows or only their `bulk`."""
        refuse_too_wide(layout, likelihood)
        spec, sample = design
        if rows := sample.in_memory:
            sample = InMemorySample(_with_weight(rows))
        else:
            sample = sample.through(_with_weight)
        sums: Floats = sample.reduce(partial(_sums, len(likelihood.classes)), add)
        totals, (count, offset) = sums[:-2], sums[-2:]
        if not totals.all():
            empty = listing([likelihood.classes[i] for i in np.flatnonzero(totals == 0).tolist()])
            raise DataError(f"every row of the class {empty} has a weight of zero. Leave them out.")
        view = _unweighted if bulk is None else bulk.weighted
        columns = least_squares(spec, layout, sample.through(view), rough=True)
        scale = columns.triangle[0, 0] if layout.intercept else count**0.5
        whitening = Whitening(
            layout, columns.shift, columns.padded(columns.inverse * scale, extra=1)
        )
        start = likelihood.start(columns.rank, totals / totals.sum(), offset / count)
        start *= layout.intercept
        return cls(Design(spec, sample), likelihood, columns, whitening, totals, start)

    @property
    def sample(self) -> Sample:
        """The rows that have weight."""
        return self.design.sample

    @property
    def to_coefficients(self) -> Floats:
        """The map from a point to the coefficients that are not aliased."""
        columns = self.columns
        combinations = columns.unshift(self.whitening.matrix[columns.kept])
        return self.likelihood.of_combinations(combinations)

    def for_bulk(self) -> "Objective | None":
        """Return the same deviance in coordinates that suit most rows; None if none is far out."""
        layout = self.whitening.layout
        bulk, farthest = bulk_of(layout, self.sample, _TOO_FAR_OUT)
        return self.of(self.design, layout, self.likelihood, bulk) if farthest > FAR_OUT else None

    def at(self, point: Floats) -> Evaluation:
        """Make a pass. The deviance is not finite where some row has no chance."""
        task = partial(_evaluate, self.likelihood, self.whitening, point)
        return self.sample.reduce(task, Evaluation.merge)


def refuse_too_wide(layout: Layout, likelihood: Likelihood) -> None:
    """Refuse more parameters than can be fitted in some minutes."""
    if (count := likelihood.count(len(layout.names))) > _MOST_PARAMETERS:
        raise DataError(
            f"{len(layout.names):,} columns and {len(likelihood.classes)} classes make {count:,} "
            f"coefficients, and the limit is {_MOST_PARAMETERS:,}. Merge rare classes or levels, "
            "and leave out any column that names the rows."
        )


def _evaluate(
    likelihood: Likelihood, whitening: Whitening, point: Floats, rows: Rows
) -> Evaluation:
    found = None
    with np.errstate(all="ignore"):
        for batch in whitening.batches(rows, len(point)):
            own = likelihood.evaluate(point, batch)
            found = own if found is None else found.merge(own)
    return found or Evaluation(0.0, np.zeros(len(point)), np.zeros((len(point),) * 2))


def _with_weight(rows: Rows) -> Rows:
    if rows.weights is not None and not rows.weights.all():
        rows = rows.take(np.flatnonzero(rows.weights))
    return rows.regressing(None, rows.weights)


def _unweighted(rows: Rows) -> Rows:
    return rows if rows.weights is None else rows.regressing(None, None)


def _sums(classes: int, rows: Rows) -> Floats:
    """Return the weight of each class, the number of rows, and the sum of the offset."""
    totals = np.bincount(rows.y.astype(np.intp), rows.weights, classes)
    return np.append(totals, [rows.n, 0.0 if rows.offset is None else rows.offset.sum()])
