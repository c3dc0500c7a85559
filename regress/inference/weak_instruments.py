"""Anderson and Rubin's (1949) confidence set, which holds however weak the instruments are.

It has each b at which the excluded instruments do not explain y - b x. With g(b) their
coordinates in that regression, which are linear in b, and V(b) the covariance of those, which is
quadratic, b is in the set if

    g' inv(V) g <= q F,    that is, if q F V - g g' has no negative eigenvalue.

So its ends are among the roots of det(q F V - g g'), a quadratic eigenvalue problem.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import linalg, special

from regress.errors import RegressError, warn
from regress.inference.clusters import Cluster
from regress.inference.covariance import Covariance
from regress.inference.endogeneity import excluded_effects, sole_endogenous
from regress.linalg.arrays import Floats

_PURPOSE = "an Anderson-Rubin interval"


def anderson_rubin(covariance: Covariance, level: float) -> tuple[str, Floats]:
    """Return the endogenous regressor's name, and the ends of each piece of its set, in order."""
    fit, column = sole_endogenous(covariance, _PURPOSE)
    stages, sandwich = fit.stages, covariance.sandwich
    if sandwich:
        fit.sample.need_passes(f"{_PURPOSE} with robust errors")
    if isinstance(sandwich, Cluster):  # the fix is not quadratic
        sandwich = replace(sandwich, fix=False)
    # Work about the estimate, in steps that are as large as the residuals.
    centre, residual = float(fit.coefficients[column]), stages.residual(fit.solution)
    regressor = stages.pick(stages.regressor_at[[column]])[:, 0]
    exogenous = stages.pick(np.delete(stages.regressor_at, stages.endogenous))
    unit = math.sqrt(fit.deviance / stages.regress(exogenous, regressor).rss)
    below, at, above = (
        excluded_effects(fit, residual - side * unit * regressor, sandwich) for side in (-1, 0, 1)
    )
    has_tests = not fit.is_perfect and all(math.isfinite(e.wald) for e in (below, at, above))
    # A two-way covariance may be negative at other values, which then have no test to reject them.
    if has_tests and sandwich and len(sandwich.clusters) > 1:
        positive = _nonnegative(below.variance, at.variance, above.variance)
        has_tests = positive.tolist() == [[-math.inf, math.inf]]
    if not has_tests:
        raise RegressError(
            f"{_PURPOSE} needs residuals, and more clusters than excluded instruments. With few "
            "clusters, a two-way covariance can also fail to be positive: then cluster one way."
        )
    count = len(at.qty)
    bound = special.chdtri(count, 1 - level)
    bound = bound if at.df == math.inf else count * special.fdtri(count, at.df, level) / at.scale
    low, middle, high = (bound * e.variance - np.outer(e.qty, e.qty) for e in (below, at, above))
    if not len(pieces := _nonnegative(low, middle, high)):
        warn("the Anderson-Rubin set is empty: the instruments disagree about every value.")
        pieces = np.full((1, 2), np.nan)
    return fit.names[column], centre + unit * pieces


def _nonnegative(below: Floats, constant: Floats, above: Floats) -> Floats:
    """Return where the quadratic through matrices at -1, 0 and 1 has no negative eigenvalue."""
    linear, square = (above - below) / 2, (above + below) / 2 - constant
    one, zero = np.eye(len(constant)) * np.abs(constant).max(), np.zeros_like(constant)
    roots = linalg.eigvals(
        np.block([[zero, one], [-constant, -linear]]), np.block([[one, zero], [zero, square]])
    )
    ends = np.unique(roots[np.isfinite(roots) & (roots.imag == 0)].real)
    far = 1 + 2 * np.abs(ends).max(initial=0)
    pieces: list[list[float]] = []
    for low, high in pairwise([-math.inf, *ends.tolist(), math.inf]):
        b = (max(low, -far) + min(high, far)) / 2
        if np.linalg.eigvalsh(constant + b * linear + b**2 * square)[0] >= 0:
            joined = pieces and pieces[-1][1] == low
            pieces.append([pieces.pop()[0] if joined else low, high])
    return np.reshape(pieces, (-1, 2))
