"""Check that a GLM is at its maximum, from the whole matrix and with none of regress's arithmetic.

With u and w the score and the information of each row's linear predictor, a step of Fisher scoring
would lower the deviance by about u'X (X'WX)^-1 X'u, which is zero at a maximum.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, special, stats

from tests.dense import separated_rows

CHANCES = {
    "logit": stats.logistic,
    "probit": stats.norm,
    "cloglog": stats.gumbel_l,
    "cauchit": stats.cauchy,
}
POWERS = {"identity": 1, "sqrt": 2, "inverse": -1, "1/mu^2": -0.5}  # of eta, for the mean
VARIANCES = {"gaussian": 0, "poisson": 1, "Gamma": 2, "inverse.gaussian": 3}  # powers of the mean
DEVIANCES = [
    lambda y, mu: (y - mu) ** 2,
    lambda y, mu: 2 * special.kl_div(y, mu),
    lambda y, mu: 2 * (y / mu - 1 - np.log(y / mu)),
    lambda y, mu: (y - mu) ** 2 / (y * mu**2),
]


class Likelihood(NamedTuple):
    """A GLM's rows of positive weight. The matrix has a column for each coefficient."""

    family: str  # without "quasi"
    link: str
    matrix: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray

    @property
    def sides(self):
        """Return -1 or 1 for a response that only an infinite linear predictor fits."""
        if self.family == "binomial":
            return (self.y == 1) * 1.0 - (self.y == 0)
        return (self.y == 0) * -float(self.link == "log")

    def take(self, rows):
        return Likelihood(*self[:2], *(each[rows] for each in self[2:]))

    def at(self, eta):
        """Return each row's deviance, score and information."""
        y = self.y
        if self.family == "binomial":
            chance = CHANCES[self.link]
            p, q, slope = chance.logcdf(eta), chance.logsf(eta), chance.logpdf(eta)
            deviance = -2 * (special.entr(y) + special.entr(1 - y) + y * p + (1 - y) * q)
            score = y * np.exp(slope - p) - (1 - y) * np.exp(np.where(y < 1, slope - q, 0))
            return self.weights * np.array([deviance, score, np.exp(2 * slope - p - q)])
        power, order = POWERS.get(self.link), VARIANCES[self.family]
        mu = eta**power if power else np.exp(eta)
        mu = np.where((mu < 0) & (mu > -1e-10), 0, mu)  # on the edge, but for rounding
        slope = power * eta ** (power - 1) if power else mu
        factor = slope / np.maximum(np.abs(mu) ** order, 1e-300)
        return self.weights * np.array([DEVIANCES[order](y, mu), (y - mu) * factor, slope * factor])

    def on_edge(self, eta):
        """Say which means are at a limit that a finite linear predictor reaches."""
        bounded = self.family == "poisson" and self.link != "log"
        return np.abs(eta) ** POWERS[self.link] < 1e-5 if bounded else np.zeros(len(eta), bool)


def flaw(fit, likelihood, eta):
    """Say why a fit whose linear predictors are `eta` is no maximum; nothing if it is one."""
    separated = separated_rows(likelihood.matrix, likelihood.sides)
    if (np.where(np.isinf(eta), np.sign(eta), 0) != separated * likelihood.sides).any():
        return "the linear program separates other rows"
    kept = independent_columns(likelihood.matrix, 1e-10)
    if not independent_columns(likelihood.matrix, 1e-7).sum() <= fit.rank <= kept.sum():
        return f"the rank is {kept.sum()}, not {fit.rank}"
    rest, eta = likelihood.take(~separated), eta[~separated]
    deviances, scores, information = rest.at(eta)
    if not np.isclose(fit.deviance, deviances.sum(), rtol=1e-6, atol=1e-8):
        return f"the fitted values have a deviance of {deviances.sum()}, not {fit.deviance}"
    if not len(eta):
        return "a finite estimate, with no rows left" * bool(np.isfinite(fit.coef).any())
    units = np.linalg.norm(likelihood.matrix[:, kept], axis=0)
    matrix, edge = rest.matrix[:, kept] / units, rest.on_edge(eta)
    free = linalg.orth(matrix @ _null_space(matrix[edge]), 1e-10)
    gradient = scores @ free
    step = np.linalg.lstsq(free.T * information @ free, gradient, rcond=None)[0]
    if not gradient @ step < 1e-5 * (fit.deviance + 0.1):
        return "the score is not zero"
    estimates, errors = (each.to_numpy()[kept] * units for each in (fit.coef, fit.se))
    if not np.isnan(fit.coef[~kept]).all():
        return "an aliased column has an estimate"
    return _wrong_estimates(matrix, eta - rest.offset, estimates) or (
        "" if edge.any() else _wrong_errors(matrix, information / fit.dispersion, errors)
    )


def _wrong_estimates(matrix, linear, estimates):
    """Those that the rows determine must give the linear predictor, and no others be finite."""
    determined = np.linalg.norm(_null_space(matrix), axis=1) < 1e-7
    if (np.isfinite(estimates) != determined).any():
        return "other estimates should be finite"
    left = linear - matrix[:, determined] @ estimates[determined]
    others = linalg.orth(matrix[:, ~determined], 1e-10) if not determined.all() else matrix[:, :0]
    rounding = 1e-6 * np.linalg.norm(linear) + 1e-12 * np.abs(estimates[determined]).sum() + 1e-9
    wrong = not np.linalg.norm(left - others @ (left @ others)) < rounding
    return "the estimates do not give the fitted values" * wrong


def _wrong_errors(matrix, information, errors):
    """A fit's errors are those of its last step but one, so they have few digits."""
    basis = linalg.orth(matrix.T, 1e-10)
    if np.isnan(information).all():  # the dispersion is unknown
        founded = basis.shape[1] == len(matrix) and np.isnan(errors).all()
        return "no dispersion, though rows are left to estimate it or errors are given" * (
            not founded
        )
    root = basis @ np.linalg.pinv(matrix @ basis * np.sqrt(information)[:, None], 1e-14)
    expected, finite = np.linalg.norm(root, axis=1), np.isfinite(errors)
    wrong = not np.allclose(errors[finite], expected[finite], rtol=0.05)
    return "the standard errors are not those of the information" * wrong


def _null_space(matrix):
    """Return the directions that move no row."""
    return linalg.null_space(matrix, 1e-10) if matrix.size else np.eye(matrix.shape[1])


def independent_columns(matrix, tolerance):
    """Say which columns add more than a `tolerance` of their length to those kept before."""
    basis, kept = matrix[:, :0], []
    for column in matrix.T:
        left = column - basis @ (column @ basis)
        left -= basis @ (left @ basis)
        kept.append(np.linalg.norm(left) > tolerance * np.linalg.norm(column))
        basis = np.column_stack([basis, left / np.linalg.norm(left)]) if kept[-1] else basis
    return np.array(kept, bool)
