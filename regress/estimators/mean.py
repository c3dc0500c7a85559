"""The mean response and its gradient. Prediction and margins know nothing else of a model.

A row x has a linear predictor in each equation e, with any offset and any effects of its groups,
and a mean in each class c. With B the coefficients and J the derivative of the inverse link,

    eta = x'B + offset + effects,    mean = inverse(eta),    d mean_c / d B_e = J_ce x.

The gradient is kept in those two factors, so that the model matrix is never formed for it. A model
without classes has one of each.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.estimators.estimability import Estimability
from regress.estimators.links import InverseLink
from regress.estimators.predictor import Predictor
from regress.linalg.arrays import Floats
from regress.linalg.blocks import column_sums


class MeanFunction(NamedTuple):
    """What a worker needs to evaluate a model anywhere."""

    predictor: Predictor
    link: InverseLink
    estimability: Estimability | None

    def linear(self, rows: Rows) -> Floats:
        """Return the linear predictor: infinite in the limit, and NaN if it is not known."""
        linear = self.predictor.linear(rows)
        if self.estimability is None:
            return linear
        codes = self.predictor.estimability_codes(self.estimability, rows)
        return np.where(codes == 0, linear.T, codes).T

    def __call__(self, rows: Rows) -> Floats:
        """Return the mean of each row; with classes, a column for each."""
        return self.link.mean(self.linear(rows))

    def gradients(self, rows: Rows, linear: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield blocks of the means' gradients in the coordinates: classes, coordinates, rows."""
        for at, gradients in self.predictor.gradients(rows):
            if self.link.is_identity:
                yield at, gradients
            else:
                yield at, np.einsum("rce,ekr->ckr", self.link.jacobian(linear[at]), gradients)

    def summed(self, rows: Rows, factors: Floats, layout: Layout | None = None) -> Floats:
        """Sum the shifted columns, or those of a `layout`, times factors such as J.

        The factors are rows by classes by equations, and the sums have columns in place of rows.
        """
        shift = self.predictor.shift if layout is None else np.zeros(len(layout.names) + 1)
        matrix, shape = rows.matrix(layout or self.predictor.layout), factors.shape[1:]
        weights = factors[:, 0, 0] if shape == (1, 1) else factors.reshape(rows.n, -1)
        return column_sums(matrix, shift, weights).reshape(-1, *shape)
