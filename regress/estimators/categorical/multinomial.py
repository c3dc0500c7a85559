"""The multinomial logit: each class but the first has log odds x'b against the first.

With p the chances and y the indicators of those classes, a row's gradient is (y - p) ⊗ q, and its
information is (diag p - p p') ⊗ q q'.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from regress.design.build import Design
from regress.design.layout import Layout
from regress.design.spec import ResponseKind, Spec
from regress.errors import DataError, FormulaError
from regress.estimators.categorical.estimator import Categorical
from regress.estimators.categorical.likelihood import Batch, Evaluation, Likelihood
from regress.estimators.fit import Fit
from regress.estimators.parameters import Parameters
from regress.linalg.arrays import Floats, Ints, gram_of

_MANY_CLASSES, _FEW_ROWS_EACH = 40, 10  # an identifier, whose separation takes minutes to trace


@dataclass(frozen=True)
class Softmax(Likelihood):
    """Chances in proportion to the exponentials of zero and of the linear predictors."""

    classes: Sequence[str]
    name = "logit"

    @property
    def equations(self) -> Sequence[str]:
        return self.classes[1:]

    def mean(self, eta: Floats) -> Floats:
        odds = np.vstack([np.zeros(len(eta)), eta.T])
        odds = np.exp(odds - odds.max(axis=0))
        return (odds / odds.sum(axis=0)).T

    def jacobian(self, eta: Floats) -> Floats:
        p = self.mean(eta)
        return p[:, :, None] * (np.eye(len(self.classes))[:, 1:] - p[:, None, 1:])

    def jacobian_slope(self, eta: Floats, move: Floats) -> Floats:
        p, change = self.mean(eta), np.einsum("rce,re->rc", self.jacobian(eta), move)
        gaps = np.eye(len(self.classes))[:, 1:] - p[:, None, 1:]
        return change[:, :, None] * gaps - p[:, :, None] * change[:, None, 1:]

    def parameters(self, layout: Layout) -> Parameters:
        return Parameters.repeated(layout, self.equations)

    def count(self, width: int) -> int:
        return width * len(self.equations)

    def of_combinations(self, combinations: Floats) -> Floats:
        return block_diag(*[combinations] * len(self.equations))

    def of_dependence(self, dependence: Floats) -> Floats:
        mixture = np.random.default_rng(0).uniform(0.5, 1, len(self.equations))
        return np.outer(mixture, dependence).ravel()

    def start(self, width: int, shares: Floats, offset: float) -> Floats:
        return np.outer(np.log(shares[1:] / shares[0]) - offset, np.arange(width) == 0).ravel()

    def evaluate(self, point: Floats, batch: Batch) -> Evaluation:
        q, classes, weights, offset = batch
        count, (width, n) = len(self.equations), q.shape
        p, own = np.zeros((count + 1, n)), classes * n + np.arange(n)
        np.dot(point.reshape(count, width), q, out=p[1:])
        if offset is not None:
            p[1:] += offset
        p -= p.max(axis=0)
        logs = p.take(own)
        sums = np.exp(p, out=p).sum(axis=0)
        logs -= np.log(sums)
        p /= sums
        root = 1.0 if weights is None else np.sqrt(weights)
        q = q if weights is None else q * root
        spread = (p[1:, None] * q).reshape(len(point), n)
        information = -gram_of(spread)
        # p (1 - p) is summed as p times each other chance, since 1 - p may have no digits left.
        blocks, each = information.reshape(count, width, count, width), np.arange(count)
        blocks[each, :, each] = 0
        with_first = np.dot(spread, (q * p[0]).T).reshape(count, width, width)
        blocks[each, :, each] = with_first - blocks.sum(axis=2)
        p.ravel()[own] -= 1
        loglik = logs.sum() if weights is None else logs @ weights
        return Evaluation(-2 * float(loglik), np.dot(p[1:] * -root, q.T).ravel(), information)

    def rivals(self, classes: Ints) -> tuple[Ints, Ints]:
        rows, rivals = np.nonzero(classes[:, None] != np.arange(len(self.classes)))
        return rows, rivals

    def margins(self, q: Floats, classes: Ints, rivals: Ints) -> Floats:
        each = np.arange(1, len(self.classes))[:, None]
        signs = (each == classes) * 1.0 - (each == rivals)
        return (signs[:, None] * q).reshape(-1, len(classes))


@dataclass(frozen=True)
class Multinomial(Categorical):
    """The estimator of ``multinom``."""

    name = "multinom"

    @property
    def response_kind(self) -> ResponseKind:
        return ResponseKind("classes")

    def solve(self, design: Design) -> Fit:
        count, rows = len(design.spec.outcomes), design.sample.tally.weighted_rows
        if count > _MANY_CLASSES and rows < _FEW_ROWS_EACH * count and design.spec.layout.terms:
            raise DataError(
                f"the response has {count} classes for {rows:,} rows. Past {_MANY_CLASSES}, "
                f"multinom() needs {_FEW_ROWS_EACH} rows for each. Merge rare ones; or if they "
                "have an order, use rg.polr()."
            )
        return super().solve(design)

    def likelihood(self, spec: Spec) -> Likelihood:
        if spec.terms.offsets and len(spec.outcomes) > 2:
            raise spec.terms.offsets[0].error(
                "one offset cannot say which of several classes it favours. Write it as a term."
            )
        if not spec.layout.names:
            raise FormulaError("multinom() needs an intercept or a term.")
        return Softmax(spec.outcomes)
