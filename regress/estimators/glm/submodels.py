"""The submodels of a generalized linear model, by refits that start from a neighbour."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from operator import add

import numpy as np

from regress.design.build import Design
from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.errors import DataError, shorten, warn
from regress.estimators.glm.families import Family, NegativeBinomial, ResponseSummary
from regress.estimators.glm.fit import log_likelihood
from regress.estimators.glm.iteration import Control, descend, is_moving, minimize
from regress.estimators.glm.limit import Limit, limit_of
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.theta import with_theta
from regress.estimators.least_squares import deviance_f_tests
from regress.estimators.submodels import Refits, Submodel
from regress.linalg.arrays import Floats, Ints, quotient
from regress.linalg.sums import as_columns
from regress.progress import progress


class RefittedSubmodels(Refits):
    """Only deviances are needed, and those have limits even where the estimates have none.

    As in R, a model's neighbours share its theta.
    """

    def __init__(
        self,
        objective: Callable[[Design, Layout, Family], Objective],
        design: Design,
        layout: Layout,
        family: Family,
        seen: ResponseSummary,
        control: Control,
        known: Floats | None,
    ) -> None:
        """`known` are the coefficients of all the columns, if they are known and finite."""
        self._objective = objective
        self._design, self._layout, self._family = design, layout, family
        self._seen, self._control, self._known = seen, control, known
        tests = ("F value", "Pr(>F)") if family.has_dispersion else ("LRT", "Pr(>Chi)")
        self.headings = ("Df", "Deviance", *["AIC"] * (not family.is_quasi), *tests)

    @property
    def depends_on_coding(self) -> bool:
        return self._objective(self._design, self._layout, self._family).penalty is not None

    @cached_property
    def whole(self) -> Submodel:
        return self._submodel(np.arange(len(self._layout.names)), self._family, self._known)

    def solve(self, columns: Ints, near: Submodel | None = None) -> Submodel:
        family = near.details.objective.family if near else self._family
        return self._submodel(columns, family, near and self._start(near, columns))

    def criteria(self, model: Submodel, df: Floats, deviances: Floats, penalty: float) -> Floats:
        objective, optimum, _ = model.details
        family, n = objective.family, self._design.sample.tally.weighted_rows
        scale = family.scale(model.deviance, self._seen.weight, n)
        loglik = objective.sample.reduce(partial(_loglik, objective, optimum.point, scale), add)
        dispersion = quotient(optimum.pearson, model.df_residual) if family.has_dispersion else 1.0
        with np.errstate(all="ignore"):
            scaled = family.scaled_deviances(np.append(model.deviance, deviances), dispersion, n)
        spent = 2 * family.has_dispersion + penalty * (n - model.df_residual)
        return spent - 2 * loglik + scaled[1:] - scaled[0] + penalty * df

    def p_values(self, model: Submodel, df: Floats, deviances: Floats) -> tuple[Floats, Floats]:
        if self._family.has_dispersion:
            return deviance_f_tests(model, df, deviances)
        return super().p_values(model, df, deviances)

    def deviance_of(self, limit: Limit) -> float:
        """Return what the tests compare."""
        return limit.deviance

    def is_perfect(self, model: Submodel) -> bool:
        return self._family.has_dispersion and super().is_perfect(model)

    def _neighbours(self, model: Submodel, choices: Sequence[Ints]) -> tuple[Floats, Floats]:
        found = {model.columns.tobytes(): (0.0, 0.0)}
        with progress("refits", len(choices)) as advance, self._design.sample.checks_data_once():
            for columns in choices:
                if columns.tobytes() not in found:
                    found[columns.tobytes()] = self._change(model, columns)
                advance(1)
        return as_columns([found[columns.tobytes()] for columns in choices])

    def _change(self, model: Submodel, columns: Ints) -> tuple[float, float]:
        own: Objective = model.details.objective
        limit = self._refit(columns, own.family, self._start(model, columns), quick=True)
        if limit.optimum is None and len(columns):
            warn(f"{_failure(limit.objective)}, so its test is NaN.")
        df, change = float(limit.rank - model.rank), self.deviance_of(limit) - model.deviance
        if limit.optimum and (limit.objective.penalty is not None or own.penalty is not None):
            df = model.df_residual - self._described(columns, limit).df_residual
        return df, 0.0 if change * df >= 0 else change

    def _submodel(self, columns: Ints, family: Family, start: Floats | None) -> Submodel:
        objective, optimum, separation = self._refit(columns, family, start, quick=False)
        if optimum and isinstance(family, NegativeBinomial):
            optimum = with_theta(objective, optimum, self._control)[0]
        if optimum is None:
            raise DataError(f"{_failure(objective)}. Try another link, or a larger max_iter.")
        return self._described(columns, Limit(objective, optimum, separation))

    def _described(self, columns: Ints, limit: Limit) -> Submodel:
        (objective, optimum, separation), sample = limit, self._design.sample
        assert optimum is not None
        if separation or is_moving(objective, optimum.max_eta_change):  # its solve may lack columns
            solution = objective.on(sample).regression(
                lambda rows: rows.regressing(rows.y, rows.weights)
            )[0]
        else:
            solution = objective.solution(optimum.solved, optimum.before)[0]
        df = sample.tally.weighted_rows - objective.effective_df(solution) - objective.absorbed_rank
        return Submodel(columns, solution, self.deviance_of(limit), df, limit)

    def _start(self, near: Submodel, columns: Ints) -> Floats | None:
        """Return a neighbour's coefficients, moved by one step for any columns that go."""
        objective, optimum, separation = near.details
        if (
            separation
            or is_moving(objective, optimum.max_eta_change)
            or not objective.family.has_one_optimum
        ):
            return None
        shared = np.flatnonzero(np.isin(near.columns, columns))
        start = np.zeros(len(columns))
        if len(shared):
            whole = len(shared) == len(near.columns)
            solution = near.solution if whole else near.solution.regress(shared)
            at = np.searchsorted(columns, near.columns[shared])
            start[at] = solution.padded(solution.coefficients)
        return start

    def _refit(self, columns: Ints, family: Family, start: Floats | None, quick: bool) -> Limit:
        intercept, starts = bool(self._layout.intercept and 0 in columns[:1]), set(columns.tolist())
        terms = [term for term in self._layout.terms if term.start in starts]
        layout = self._layout.emptied(intercept).followed_by(terms)
        objective, optimum = self._objective(self._design, layout, family), None
        if start is not None and not layout.absorbs:  # it says nothing of their effects
            point = objective.shifted(start)
            control = self._control._replace(
                cautious=True, by_prediction=quick and not family.has_dispersion
            )
            optimum = descend(objective, point, objective.at(point), control)
        if optimum := optimum or minimize(objective, self._seen.mean, self._control):
            return Limit(objective, optimum)
        return limit_of(objective, None, self._control)


def _failure(objective: Objective) -> str:
    terms = " + ".join(term.label for term in objective.layout.terms) or "no terms"
    return f"the model with {shorten(terms, 200)} does not converge"


def _loglik(objective: Objective, point: Floats, scale: float, rows: Rows) -> float:
    linear = objective.linear(point, rows)
    return log_likelihood(objective.family, rows, rows.plus_offset(linear), scale)
