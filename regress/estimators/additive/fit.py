"""A fitted additive model."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import add
from typing import Any, NamedTuple

import numpy as np

from regress.design.layout import TermColumns
from regress.design.rows import Rows
from regress.estimators.abilities import Ability
from regress.estimators.additive.dispersion import constant_of
from regress.estimators.additive.population import PopulationFit, names_groups
from regress.estimators.additive.significance import Posterior, SmoothTest
from regress.estimators.fit import Fit
from regress.estimators.glm.families import Gamma
from regress.estimators.glm.fit import GeneralizedFit, log_likelihood
from regress.estimators.glm.predictor import GeneralizedPredictor
from regress.estimators.measures import Measures
from regress.linalg.arrays import Bools, Floats, Ints, quotient

_PENALIZED = "a gam's smooths are penalized, and the penalty was chosen from the data."
_REASONS: dict[Ability, str] = {
    "least squares": f"{_PENALIZED} Use check(), plot() or deviance.",
    "variation": f"{_PENALIZED} Use summary() for the share that it explains.",
    "influence": f"{_PENALIZED} Use hatvalues(), or refit with without().",
    "submodels": f"{_PENALIZED} Use anova(), compare refits by rg.anova(), or pass select=True.",
    "scores": "a gam's errors allow for the bias of smoothing, which a sandwich leaves out. For "
    'groups, add s(g, bs = "re"); for robust errors, use rg.glm() with ns(x, df).',
    "projection": "a gam's fit is penalized. Use the default type of rg.cluster().",
    "row order": "a gam takes its rows as independent.",
}


class Smoothness(NamedTuple):
    """The choice that a criterion made."""

    method: str
    weights: Floats  # of each penalty
    penalty: Floats  # the diagonal of their sum, for each column
    triangle: Floats  # the root of X'WX, of the shifted columns without the penalty
    extra_df: float  # what the uncertainty of the choice adds
    score: float = math.nan  # the criterion; of a likelihood, without its constant
    scale: float = math.nan  # the dispersion that a likelihood chose, or else the fit's


class Scores(NamedTuple):
    """The figures of a summary that need the rows."""

    criterion: float
    adj_r_squared: float


@dataclass(frozen=True, eq=False, kw_only=True)
class AdditiveFit(GeneralizedFit):
    """Its covariance is the Bayesian one: the inverse of the penalized information."""

    smoothness: Smoothness
    scored: Scores | None = None  # if the rows are not at hand

    centres_null = True  # as in mgcv
    reasons = _REASONS
    claims = GeneralizedFit.claims.difference(_REASONS)

    @property
    def figures(self) -> Sequence[str]:
        own = "adj_r_squared", "deviance_explained", "edf"
        return *own, "log_lik", "aic", "bic", "deviance", "df_residual", "nobs"

    @property
    def own_figures(self) -> Mapping[str, float]:
        return {
            "adj_r_squared": self.scores.adj_r_squared,
            "deviance_explained": quotient(self.measures.explained, self.measures.null_deviance),
            "edf": float(self.column_df[0].sum()),
        }

    @property
    def smooths(self) -> list[TermColumns]:
        """The smooth terms, of which one by a factor has one for each level."""
        return [term for term in self.layout.terms if term.smooth]

    def for_margins(self, asked: Collection[str]) -> Fit:
        """Random effects are left out, unless the question is about their groups."""
        random = [term for term in self.smooths if term.smooth and term.smooth.random]
        random = [term for term in random if self.smoothness.penalty[term.columns].all()]
        if not random or any(names_groups(self.spec, term, asked) for term in random):
            return self
        return PopulationFit.of(self, random, self.smoothness.penalty)

    @property
    def score_name(self) -> str:
        """What the criterion is called."""
        if self.smoothness.method != "GCV.Cp":
            return self.smoothness.method
        return "GCV" if self.distribution.has_dispersion else "UBRE"

    @cached_property
    def column_df(self) -> Floats:
        """For each column, the diagonals of F = (X'WX + S)^-1 X'WX and of 2F - FF.

        The first are the effective df. The second allow for the bias of smoothing, for tests.
        """
        solution = self.solution
        rows = solution.inverse * np.sqrt(self.smoothness.penalty[solution.kept])[:, None]
        lost = rows @ rows.T  # it has the diagonal of I - F, and so has its square
        return solution.padded(1 - np.array([lost.diagonal(), (lost**2).sum(axis=0)]).T).T

    @property
    def corrected_df(self) -> float:
        """The effective df, allowing for the choice of smoothness (Wood, Pya and Säfken 2016)."""
        effective, most = self.column_df.sum(axis=1).tolist()
        return min(effective + self.smoothness.extra_df, most)

    @property
    def unshifted_triangle(self) -> Floats:
        """The root of X'WX, without the penalty."""
        triangle = self.smoothness.triangle.copy()
        triangle[0] += triangle[0, 0] * self.solution.shift[:-1]
        return triangle

    @cached_property
    def smooth_tests(self) -> list[SmoothTest]:
        """The test that each smooth is zero."""
        solution, smoothness = self.solution, self.smoothness
        scale = math.nan if self.is_perfect else math.sqrt(self.dispersion)
        posterior = Posterior(
            solution.coefficients / scale,
            solution.root,
            self.unshifted_triangle[:, solution.kept],
            smoothness.penalty[solution.kept],
            self.df_residual if self.distribution.has_dispersion else math.inf,
        )
        random = np.zeros(solution.rank, bool)
        for term in self.smooths:
            random[self._kept(term)] = term.smooth is not None and term.smooth.random
        return [self._test(posterior, term, random) for term in self.smooths]

    def _test(self, posterior: Posterior, term: TermColumns, random: Bools) -> SmoothTest:
        if not len(at := self._kept(term)):
            return SmoothTest(math.nan, 0, math.nan)
        if posterior.penalty[at].all():
            return posterior.of_variance(at, random)
        return posterior.of_smooth(at, float(self.column_df[1, term.columns].sum()))

    def _kept(self, term: TermColumns) -> Ints:
        return np.arange(*np.searchsorted(self.solution.kept, [term.start, term.stop]))

    @cached_property
    def measures(self) -> Measures:
        if self.measured is not None:
            return self.measured
        plain = super().measures
        if isinstance(self.distribution, Gamma):  # mgcv takes its own dispersion, and not glm's
            task = partial(_log_likelihood, self.predictor, self.smoothness.scale)
            plain = plain._replace(loglik=self.sample.reduce(task, add))
        more = self.corrected_df - (self.nobs - self.df_residual)
        return plain._replace(parameters=plain.parameters + more)

    @cached_property
    def scores(self) -> Scores:
        """The criterion as mgcv prints it, and the adjusted R squared of the response."""
        if self.scored is not None:
            return self.scored
        sums = self.sample.reduce(partial(_sums, self.predictor, self.seen.mean), add)
        constant, (residual, total) = float(sums[0]), sums[1:3] - sums[3:] ** 2 / self.nobs
        score, by_likelihood = self.smoothness.score, self.smoothness.method != "GCV.Cp"
        unexplained = quotient(residual * (self.nobs - 1), total * self.df_residual)
        return Scores((score + constant) / 2 if by_likelihood else score, 1 - unexplained)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | ({} if self.sample.in_memory else {"scored": self.scores})


def _log_likelihood(predictor: GeneralizedPredictor, scale: float, rows: Rows) -> float:
    return log_likelihood(predictor.family, rows, predictor.linear(rows), scale)


def _sums(predictor: GeneralizedPredictor, mean: float, rows: Rows) -> Floats:
    """Return the likelihood's constant; then the squares and the sums of two kinds of residual."""
    linear, family = predictor.linear(rows), predictor.family
    residuals = np.array([rows.y - family.link.mean(linear), rows.y - mean])
    residuals *= 1 if rows.weights is None else np.sqrt(rows.weights)
    with np.errstate(all="ignore"):
        constant = constant_of(family, rows, linear)
    return np.r_[constant, np.einsum("ij,ij->i", residuals, residuals), residuals.sum(axis=1)]
