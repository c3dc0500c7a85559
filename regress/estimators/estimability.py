"""Which combinations of the coefficients the data determine."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regress.design.frame import Tally
from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.linalg.arrays import Floats, column_norms
from regress.linalg.blocks import times
from regress.linalg.solution import Solution

BEYOND_ROUNDING = 2  # the largest weight in a probe's mixture
_TIE = 1e-9  # what the direction does not move, but others do, could run off either way


class Estimability(NamedTuple):
    """Null-space vectors v, the *probes*: for a row x of [X, y] - shift, x'b is known if x'v = 0.

    The first mixes the dependences among the columns. A separated fit has two more: a mixture of
    the directions that separate, and the one in which its estimates run off.
    """

    probes: Floats
    sizes: Floats  # the root mean square of each column, which sets the scale of a typical row
    by_level: Sequence[Floats] = ()  # what the levels of each absorbed factor add to the products

    def of_rows(
        self, layout: Layout, shift: Floats, rows: Rows, conventional: bool = False
    ) -> Floats:
        """Return the `estimability_codes` on some rows."""
        probed = times(rows.matrix(layout), shift, self.probes)
        return self.estimability_codes(rows.add_effects(probed, self.by_level), conventional)

    def estimability_codes(self, probed: Floats, conventional: bool = False) -> Floats:
        """Return what to add to each estimate: zero, NaN if it is unknown, or an infinity.

        With `conventional`, an aliased coefficient is zero, as R's table has it.
        """
        codes = np.zeros(len(probed))
        if probed.shape[1] > 1:
            runs_off = (np.abs(probed[:, 1:]) > BEYOND_ROUNDING).any(axis=1)
            signs = probed[runs_off, 2]
            codes[runs_off] = np.where(np.abs(signs) > _TIE, np.copysign(np.inf, signs), np.nan)
        if not conventional:
            codes[np.abs(probed[:, 0]) > BEYOND_ROUNDING] = np.nan
        return codes


def estimability_of(solution: Solution, tally: Tally) -> Estimability:
    """Return the probe of the dependences among a solution's columns."""
    root_weight = math.sqrt(tally.weighted_rows * math.exp(tally.log_weights / tally.weighted_rows))
    root_weight = abs(solution.triangle[0, 0]) if solution.intercept else root_weight
    sizes = column_norms(solution.triangle) / root_weight
    # A row may stray by so much, in each column, from a dependence that it obeys.
    slack = 1e-7 * np.append(sizes, 0) + 30 * solution.noise / root_weight
    return Estimability(solution.null_probe(slack)[:, None], sizes)
