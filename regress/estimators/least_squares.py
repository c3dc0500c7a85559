"""Ordinary and weighted least squares."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np

from regress.design.build import Design
from regress.design.frame import Tally
from regress.design.layout import Layout
from regress.design.solving import swept_least_squares
from regress.estimators.abilities import Ability
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.measures import Measures, gaussian_measures
from regress.estimators.submodels import Submodel, Submodels
from regress.linalg.arrays import Floats, Ints, quotient
from regress.linalg.resampling import resampled_changes
from regress.linalg.solution import Solution
from regress.linalg.sums import additions, contributions
from regress.tails import f_tests


@dataclass(frozen=True, eq=False, kw_only=True)
class LeastSquaresFit(Fit):
    """A fit whose deviance is the residual sum of squares."""

    claims = frozenset(get_args(Ability))

    @property
    def figures(self) -> Sequence[str]:
        return squares_figures(self)

    @cached_property
    def measures(self) -> Measures:
        return gaussian_measures(self.solution, self.deviance, self.sample.tally, self.absorbed)


@dataclass(frozen=True)
class LeastSquares(Estimator):
    """The estimator of ``lm``."""

    excluded: tuple[str, ...] | None = None  # of a first stage: the terms that are only instruments

    name = "lm"
    absorbs = True

    def solve(self, design: Design) -> Fit:
        spec, sample = design
        solution, sweep = swept_least_squares(spec, spec.layout, sample)
        absorbed = sweep and Absorbed.of(sweep, solution, sample.tally)
        inference = gaussian_inference(design, solution, absorbed)
        return LeastSquaresFit(estimator=self, sweep=sweep, **inference)

    def submodels(self, design: Design, layout: Layout, fit: Fit | None = None) -> Submodels:
        if fit is not None:
            return FactorSubmodels(fit.solution, design.sample.tally, fit.absorbed_rank)
        solution, sweep = swept_least_squares(design.spec, layout, design.sample)
        if layout.intercept and not design.spec.terms.intercept:  # it comes and goes with a factor
            solution = solution.regress(np.arange(solution.width), intercept=False)
        return FactorSubmodels(
            solution, design.sample.tally, sweep.connections.rank if sweep else 0
        )

    def resampled(self, fit: Fit, counts: Ints) -> Floats:
        solution = fit.solution
        rows = fit.sample.rows("resampling")
        changes = resampled_changes(fit.scoring.blocks(rows), counts, solution.root)
        return solution.padded((solution.coefficients + changes).T, np.nan).T

    def left_out(self, fit: Fit) -> Floats:
        observed = fit.sample.rows("cross-validation").y
        return observed - fit.by_row("residuals") / (1 - fit.by_row("leverage"))

    def state(self, fit: Fit) -> dict[str, Any]:
        return {"solution": fit.solution, "excluded_instruments": self.excluded}

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        inference = gaussian_inference(design, state["solution"], absorbed)
        return LeastSquaresFit(estimator=cls(state["excluded_instruments"]), **inference)


def squares_figures(fit: Fit) -> Sequence[str]:
    """Return the names of the statistics of a fit that measures squared residuals."""
    return (
        "r_squared", "adj_r_squared", "sigma", "statistic", "p_value", "df",
        *("log_lik", "aic", "bic") * fit.can("likelihood"), "deviance", "df_residual", "nobs",
        *["within_r_squared"] * bool(fit.absorbed),
    )  # fmt: skip


def gaussian_inference(
    design: Design, solution: Solution, absorbed: Absorbed | None
) -> dict[str, Any]:
    """Return the fields of a fit whose error variance is estimated from a solution's residuals."""
    spent = solution.rank + (absorbed.connections.rank if absorbed else 0)
    df = max(design.sample.tally.weighted_rows - spent, 0)
    rss = solution.rss if df else 0.0
    return {
        "spec": design.spec,
        "sample": design.sample,
        "estimates": solution,
        "absorbed": absorbed,
        "deviance": rss,
        "df_residual": df,
        "dispersion": rss / df if df else math.nan,
        "df_tests": df,
    }


class FactorSubmodels(Submodels):
    """Submodels from the triangular factor of all the columns, without the data."""

    headings = "Df", "Sum of Sq", "RSS", "AIC", "F value", "Pr(>F)"

    def __init__(self, solution: Solution, tally: Tally, absorbed_rank: int) -> None:
        self._solution, self._tally, self._absorbed_rank = solution, tally, absorbed_rank

    @property
    def whole(self) -> Submodel:
        return self._submodel(np.arange(self._solution.width), self._solution)

    def solve(self, columns: Ints, near: Submodel | None = None) -> Submodel:
        return self._submodel(columns, self._solution.regress(columns))

    def drop_each(self, model: Submodel, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
        return contributions(model.solution, groups)

    def add_each(self, model: Submodel, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
        return additions(self._solution, model.columns[model.solution.kept], groups)

    def criteria(self, model: Submodel, df: Floats, deviances: Floats, penalty: float) -> Floats:
        n = self._tally.rows  # R's extractAIC counts the rows of weight zero, and no constants
        rank = model.rank + self._absorbed_rank
        with np.errstate(divide="ignore"):
            return n * np.log(np.maximum(deviances, 0) / n) + penalty * (rank + df)

    def p_values(self, model: Submodel, df: Floats, deviances: Floats) -> tuple[Floats, Floats]:
        return deviance_f_tests(model, df, deviances)

    def _submodel(self, columns: Ints, solution: Solution) -> Submodel:
        df = self._tally.weighted_rows - self._absorbed_rank - solution.rank
        return Submodel(columns, solution, solution.rss if df else 0.0, df)


def deviance_f_tests(model: Submodel, df: Floats, deviances: Floats) -> tuple[Floats, Floats]:
    """Compare a model with its neighbours, taking the scale from the deviance of the larger."""
    left = model.df_residual - np.maximum(df, 0)
    scale = quotient(np.where(df > 0, deviances, model.deviance), left)
    return f_tests(model.deviance - deviances, df, scale, left)
