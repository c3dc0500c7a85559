"""The estimator of ``glm``."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import Any

import numpy as np

from regress.design.build import Design
from regress.design.layout import TO_ABSORB, Layout
from regress.design.rows import Rows
from regress.design.spec import ResponseKind
from regress.errors import DataError, RegressError, counted, listing, warn
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimability import Estimability
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.glm.absorbing import AbsorbingObjective
from regress.estimators.glm.families import (
    Binomial,
    Family,
    NegativeBinomial,
    ResponseSummary,
    family_named,
)
from regress.estimators.glm.fit import GeneralizedFit
from regress.estimators.glm.iteration import Control, Optimum, minimize
from regress.estimators.glm.limit import limit_of
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.predictor import GeneralizedPredictor
from regress.estimators.glm.profile import profile_intervals
from regress.estimators.glm.separation import Separation
from regress.estimators.glm.submodels import RefittedSubmodels
from regress.estimators.glm.theta import with_theta
from regress.estimators.measures import Measures
from regress.estimators.submodels import Submodels
from regress.linalg.arrays import Floats, Ints

_EDGE = 1e-6
_MOST_COLUMNS = 3_000  # each iteration costs the cube of their number
_MANY_COLUMNS, _FEW_ROWS_EACH = 1_000, 10  # an identifier, which separates and so takes many more
_SHORT_PANEL = 20  # trials for each absorbed effect; the bias is about one part in so many


@dataclass(frozen=True, eq=False)
class Generalized(Estimator):
    """Maximum likelihood for a family and a link."""

    family: Family
    control: Control
    start: Floats | None = None  # used once: a refit may have other columns
    is_refit: bool = False  # of nearly the same rows: it gives no warnings, and `start` is a hint

    name = "glm"
    absorbs = True

    @property
    def shown_options(self) -> Mapping[str, str]:
        return self.family.shown_options

    @property
    def response_kind(self) -> ResponseKind:
        return self.family.response_kind

    def penalty(self, layout: Layout) -> Floats | None:
        """Return the rows E, over the columns of [X, y], of any penalty |E b|²."""
        return layout.penalty()

    def objective(self, design: Design, layout: Layout, family: Family) -> Objective:
        """Return what is minimized for some columns. The fit and every refit come here."""
        solver = AbsorbingObjective if layout.absorbs else Objective
        return solver(design.spec, layout, design.sample, family, self.penalty(layout))

    def solve(self, design: Design) -> Fit:
        spec, sample = design
        seen = sample.reduce(self.family.look, ResponseSummary.merge)
        _refuse_too_wide(spec.layout, sample.tally.weighted_rows)
        objective = self.objective(design, spec.layout, self.family.having(seen))
        optimum = minimize(objective, seen.mean, self.control, self._start(spec.layout))
        objective, optimum, separation = limit_of(objective, optimum, self.control)
        theta_error = math.nan
        if optimum and isinstance(self.family, NegativeBinomial):
            optimum, theta_error = with_theta(objective, optimum, self.control)
        if optimum is None:
            raise DataError(
                f"the fit did not converge in {counted(self.control.max_iter, 'iteration')}. "
                f"If the {self.family.link.name} link cannot reach the responses, use another; "
                "else try start=, or a larger max_iter."
            )
        fit = self._fitted(design, objective, optimum, separation, seen, theta_error)
        if not self.is_refit:
            warn_of_doubts(fit)
        return fit

    def submodels(self, design: Design, layout: Layout, fit: Fit | None = None) -> Submodels:
        design.sample.need_passes("refitting a glm without some terms")
        _refuse_too_wide(layout, design.sample.tally.weighted_rows)
        if isinstance(fit, GeneralizedFit):
            known = None if fit.separation else fit.solution.padded(fit.solution.coefficients)
            return RefittedSubmodels(
                self.objective, design, layout, fit.distribution, fit.seen, self.control, known
            )
        seen = design.sample.reduce(self.family.look, ResponseSummary.merge)
        return RefittedSubmodels(
            self.objective, design, layout, self.family.having(seen), seen, self.control, None
        )

    def profile_intervals(self, fit: Fit, at: Ints, level: float) -> Floats:
        assert isinstance(fit, GeneralizedFit)
        return profile_intervals(fit, at, level, self.control)

    def starting_from(self, fit: Fit) -> Estimator:
        start = fit.solution.padded(fit.solution.coefficients) if fit.direction is None else None
        return replace(self, start=start, is_refit=True)

    def state(self, fit: GeneralizedFit) -> dict[str, Any]:
        separation, seen, measures = fit.separation, fit.seen, fit.measures
        return {
            "solution": fit.solution,
            "family": fit.family,
            "link": fit.link.name,
            "max_iter": self.control.max_iter,
            "tol": self.control.tol,
            "iterations": fit.iterations,
            "theta": fit.distribution.theta,
            "theta_error": fit.theta_error,
            "deviance": fit.deviance,
            "dispersion": fit.dispersion,
            "df_residual": fit.df_residual,
            "null_deviance": measures.null_deviance,
            "df_null": measures.df_null,
            "loglik": measures.loglik,
            "parameters": measures.parameters,
            "response": {
                "whole": seen.whole,
                "binary": seen.binary,
                "weight": seen.weight,
                "total": seen.total,
            },
            "separation": separation
            and {
                "rows": fit.separated_rows,
                "probes": separation.estimability.probes,
                "sizes": separation.estimability.sizes,
                "by_level": separation.estimability.by_level,
                "direction": separation.direction,
                "aliased": separation.aliased,
            },
        }

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        family, solution = family_named(state["family"], state["link"]), state["solution"]
        seen = ResponseSummary(
            *(state["response"][name] for name in ("whole", "binary", "weight", "total"))
        )
        null, separation = state["null_deviance"], None
        if saved := state["separation"]:
            estimability = Estimability(saved["probes"], saved["sizes"], saved["by_level"])
            separation = Separation(
                estimability, (absorbed or solution).shift, saved["direction"], saved["aliased"] > 0
            )
        return GeneralizedFit(
            spec=design.spec,
            sample=design.sample,
            estimator=cls(family, Control(state["max_iter"], state["tol"])),
            estimates=solution,
            absorbed=absorbed,
            deviance=state["deviance"],
            df_residual=state["df_residual"],
            dispersion=state["dispersion"],
            df_tests=state["df_residual"] if family.has_dispersion else math.inf,
            distribution=replace(family.having(seen), theta=state["theta"]),
            seen=seen,
            before=solution.padded(solution.shifted_coefficients, extra=1),
            iterations=state["iterations"],
            separation=separation,
            separated_rows=saved["rows"] if saved else 0,
            theta_error=state["theta_error"],
            measured=Measures(
                null,
                state["df_null"],
                null - state["deviance"],
                state["loglik"],
                state["parameters"],
                design.sample.tally.rows,
            ),
        )

    def _start(self, layout: Layout) -> Floats | None:
        if self.start is None or len(self.start) == len(layout.names):
            return self.start
        if self.is_refit:
            return None
        raise RegressError(f"start must have a number for each of {listing(layout.names)}.")

    def _fitted(
        self,
        design: Design,
        objective: Objective,
        optimum: Optimum,
        separation: Separation | None,
        seen: ResponseSummary,
        theta_error: float,
    ) -> GeneralizedFit:
        solution, sweep = objective.solution(optimum.solved, optimum.before)
        if objective.family.has_edge and sweep is None:  # a whole last step may be out of range
            solution = solution.with_coefficients(optimum.point[:-1])
        family, n = objective.family, design.sample.tally.weighted_rows
        infinite = int((~separation.aliased).sum()) - solution.rank if separation else 0
        df = max(n - objective.effective_df(solution) - infinite - objective.absorbed_rank, 0)
        return GeneralizedFit(
            spec=design.spec,
            sample=design.sample,
            estimator=replace(self, start=None, is_refit=False),
            estimates=solution,
            absorbed=sweep and Absorbed.of(sweep, solution, design.sample.tally),
            sweep=sweep,
            deviance=max(optimum.loss - objective.penalty_at(optimum.point), 0.0),
            df_residual=df,
            dispersion=(optimum.pearson / df if df else math.nan) if family.has_dispersion else 1.0,
            df_tests=df if family.has_dispersion else math.inf,
            distribution=family,
            seen=seen,
            before=optimum.before,
            iterations=optimum.iterations,
            separation=separation and separation.about((sweep or solution).shift),
            separated_rows=n - objective.sample.reduce(_weighted_rows, add) if separation else 0,
            theta_error=theta_error,
        )


def separation_note(fit: GeneralizedFit) -> str:
    """Say what is infinite in a separated fit."""
    return (
        f"the data are separated: {counted(fit.separated_rows, 'row')} can be fitted perfectly, "
        f"so some estimates of {listing(fit.infinite_terms)} are infinite"
    )


def _refuse_too_wide(layout: Layout, rows: int) -> None:
    width = len(layout.names)
    if width > min(_MOST_COLUMNS, max(_MANY_COLUMNS, rows / _FEW_ROWS_EACH)):
        widest = max(layout.terms, key=lambda term: len(term.columns))
        raise DataError(
            f"the model has {width:,} columns for {rows:,} rows, and {len(widest.columns):,} are "
            f"of {widest.label}. A glm takes {_MANY_COLUMNS:,}, or up to {_MOST_COLUMNS:,} with "
            f"{_FEW_ROWS_EACH} rows for each. Leave out any column that names the rows. {TO_ABSORB}"
        )


def warn_of_doubts(fit: GeneralizedFit) -> None:
    """Warn of whatever makes a fit's standard errors doubtful."""
    if fit.separation:
        warn(
            f"{separation_note(fit)}. For tests and intervals, "
            "use drop1() and confint(), with classical errors."
            + " For finite estimates, pass firth=True."
            * _suits_firth(fit)
        )
    if (
        fit.distribution.has_edge
        and fit.sample.reduce(partial(_least_variance, fit.predictor), min) < _EDGE
    ):
        warn(
            f"the {fit.link.name} link puts some fitted values on the edge of their range, where "
            f'the standard errors do not apply. Try link="{fit.distribution.links[0]}".'
        )
    trials = fit.nobs if fit.seen.binary or not fit.seen.whole else max(fit.seen.weight, fit.nobs)
    if (
        isinstance(fit.distribution, Binomial)
        and fit.layout.names
        and fit.absorbed_rank > 1
        and (each := trials / fit.absorbed_rank) < _SHORT_PANEL
    ):
        warn(
            f"the panel is short, with {each:.1f} trials for each absorbed effect, so the "
            "coefficients are biased away from zero, however many levels there are (the incidental "
            "parameters problem). With two for each they double. lm() has no such bias."
        )


def _suits_firth(fit: GeneralizedFit) -> bool:
    named = fit.estimator.name, fit.family, fit.link.name
    return named == ("glm", "binomial", "logit") and not fit.absorbed


def _least_variance(predictor: GeneralizedPredictor, rows: Rows) -> float:
    """Return the least variance of a row that is not separated, over the largest."""
    linear = predictor.linear(rows)
    means = predictor.family.link.mean(linear[np.isfinite(linear)])
    variances = np.nan_to_num(predictor.family.variance(means))
    return float(variances.min(initial=1) / variances.max(initial=1e-300))


def _weighted_rows(rows: Rows) -> int:
    return rows.n if rows.weights is None else int(np.count_nonzero(rows.weights))
