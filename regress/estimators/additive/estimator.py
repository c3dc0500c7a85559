"""The estimator of ``gam``."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from operator import add
from typing import Any

import numpy as np

from regress.design.build import Design
from regress.design.layout import Layout
from regress.design.spec import Request, Smoothing
from regress.errors import DataError, RegressError
from regress.estimators.absorbed import Absorbed
from regress.estimators.additive.criteria import Likelihood, Prediction
from regress.estimators.additive.fit import AdditiveFit, Scores, Smoothness
from regress.estimators.additive.objective import SmoothObjective
from regress.estimators.additive.smoothness import Choice, choose, diagonals_of, through_all_rows
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.glm.estimator import Generalized, warn_of_doubts
from regress.estimators.glm.families import ResponseSummary
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats, Ints

METHODS = "REML", "ML", "GCV.Cp"

_MOST_COLUMNS = 3_000  # each step of the search costs the cube of their number
_PRIOR_PRECISION = 0.1  # of a log smoothing parameter, where the criterion is flat
_TURNING = 1.7
_LEAST_SKEW = -0.9
_LEAST_DF = 0.1  # of the residuals


@dataclass(frozen=True, eq=False)
class Additive(Generalized):
    """Penalized likelihood, with the weights of the penalties chosen by a criterion."""

    method: str = "REML"
    smoothing: Smoothing = field(default_factory=Smoothing)
    held: Floats | None = None  # the smoothing parameters, in a refit that does not choose them

    name = "gam"

    @property
    def shown_options(self) -> Mapping[str, str]:
        select = {"select": "TRUE"} if self.smoothing.select else {}
        return {**super().shown_options, "method": json.dumps(self.method), **select}

    def adapted(self, request: Request) -> Request:
        return replace(super().adapted(request), smoothing=self.smoothing)

    def design(self, request: Request, data: Any, scope: Any) -> Design:
        if request.absorbed is not None:
            raise RegressError(
                "a gam cannot absorb factors. Write them as terms, or as random effects: "
                's(g, bs = "re").'
            )
        return super().design(request, data, scope)

    def solve(self, design: Design) -> Fit:
        spec, sample = design
        _refuse_width(spec.layout)
        seen = sample.reduce(self.family.look, ResponseSummary.merge)
        objective = SmoothObjective(spec, spec.layout, sample, self.family.having(seen))
        with np.errstate(all="ignore"):
            choice = choose(objective, self.method, seen.mean, self.control, self.held)
        fit = self._additive(design, objective, choice, seen)
        if not (self.is_refit or self.family.is_least_squares):
            warn_of_doubts(fit)
        return fit

    def profile_intervals(self, fit: Fit, at: Ints, level: float) -> None:  # type: ignore[override]
        return None

    def starting_from(self, fit: Fit) -> Estimator:
        return replace(self, is_refit=True)

    def left_out(self, fit: Fit) -> Floats:
        """The smoothness is held, so that least squares needs no refit."""
        if not self.family.is_least_squares:
            return super().left_out(fit)
        y = fit.sample.rows("cross-validation").y
        return y - fit.by_row("residuals") / (1 - fit.by_row("leverage"))

    def _reweighted(self, fit: Fit, counts: Any) -> Fit:
        """A row that is drawn twice would look like a wiggle, so the smoothness is held."""
        assert isinstance(fit, AdditiveFit)
        return Generalized._reweighted(replace(self, held=fit.smoothness.weights), fit, counts)

    def state(self, fit: AdditiveFit) -> dict[str, Any]:  # type: ignore[override]
        smoothness, knots = fit.smoothness, self.smoothing.knots
        return super().state(fit) | {
            "method": self.method,
            "select": self.smoothing.select,
            "knots": [{"variable": name, "values": each} for name, each in knots.items()],
            "smoothing_parameters": smoothness.weights,
            "unpenalized_triangle": smoothness.triangle,
            "extra_df": smoothness.extra_df,
            "criterion": fit.scores.criterion,
            "adj_r_squared": fit.scores.adj_r_squared,
        }

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        plain = Generalized.restore(design, state, absorbed)
        assert isinstance(plain.estimator, Generalized)
        knots = FrozenDict({each["variable"]: each["values"] for each in state["knots"]})
        options = {"method": state["method"], "smoothing": Smoothing(knots, bool(state["select"]))}
        weights, width = state["smoothing_parameters"], len(design.spec.layout.names)
        smoothness = Smoothness(
            state["method"],
            weights,
            weights @ diagonals_of(design.spec.layout),
            state["unpenalized_triangle"].reshape(width, width),
            state["extra_df"],
        )
        own = {each.name: getattr(plain, each.name) for each in fields(plain) if each.init}
        own["estimator"] = cls(plain.estimator.family, plain.estimator.control, **options)
        scored = Scores(state["criterion"], state["adj_r_squared"])
        request = own["estimator"].adapted(design.spec.request)
        own["spec"] = replace(design.spec, request=request)
        return AdditiveFit(**own, smoothness=smoothness, scored=scored)

    def _additive(
        self, design: Design, objective: SmoothObjective, choice: Choice, seen: ResponseSummary
    ) -> AdditiveFit:
        family, n = objective.family, design.sample.tally.weighted_rows
        local = choice.spot.local
        penalty = choice.weights @ diagonals_of(objective.layout)
        solution = objective.solved(local.whole, penalty)
        point = solution.padded(solution.shifted_coefficients, extra=1)
        deviance = max(local.whole.deviance(point[:-1]), 0.0)
        df = n - solution.rank + float(penalty[solution.kept] @ (solution.inverse**2).sum(axis=1))
        if df < _LEAST_DF:
            raise through_all_rows(self.method, n)
        dispersion = _dispersion(objective, point, deviance, df)
        if seen.binary and family.name.endswith("binomial"):
            _refuse_classified(objective, point)
        triangle = np.ascontiguousarray(local.whole.triangle[:-1, :-1])
        figures = _figures(choice, dispersion)
        smoothness = Smoothness(self.method, choice.weights, penalty, triangle, *figures)
        return AdditiveFit(
            spec=design.spec,
            sample=design.sample,
            estimator=replace(self, is_refit=False, held=None),
            estimates=solution,
            deviance=deviance,
            df_residual=df,
            dispersion=dispersion,
            df_tests=df if family.has_dispersion else math.inf,
            distribution=family,
            seen=seen,
            before=local.point,
            iterations=0,
            smoothness=smoothness,
        )


def _refuse_width(layout: Layout) -> None:
    if not layout.names:
        raise DataError("the model has no terms, and no intercept. Write y ~ s(x).")
    if len(layout.names) > _MOST_COLUMNS:
        raise DataError(
            f"the model has {len(layout.names):,} columns, and a gam takes {_MOST_COLUMNS:,}. "
            "Give a smaller k, or use rg.lmer() for factors of many levels."
        )


def _refuse_classified(objective: SmoothObjective, point: Floats) -> None:
    """If the curves put every row on its own side, steeper ones would always fit better."""
    if objective.sample.reduce(objective.around(point).misclassifies, max):
        return
    labels = ", ".join(term.label for term in objective.layout.terms)
    raise DataError(
        f"the data are separated: {labels} can tell the two outcomes apart in every row, so the "
        "chances have no estimate. Use fewer terms, or a smaller k."
    )


def _dispersion(objective: SmoothObjective, point: Floats, deviance: float, df: float) -> float:
    """Return Pearson's estimate, with Fletcher's (2012) correction for small means."""
    if not objective.family.has_dispersion:
        return 1.0
    if objective.family.is_least_squares:
        return deviance / df
    squares, skews = objective.sample.reduce(objective.around(point).pearson, add).tolist()
    return squares / df / (1 + max(skews / objective.sample.tally.weighted_rows, _LEAST_SKEW))


def _figures(choice: Choice, dispersion: float) -> tuple[float, float, float]:
    """Return the df that the choice adds, its criterion, and the dispersion of the likelihood."""
    criterion = choice.spot.criterion
    if isinstance(criterion, Prediction):
        return 0.0, criterion.score, dispersion
    assert isinstance(criterion, Likelihood)
    return _extra_df(choice, dispersion), criterion.value, 1 / criterion.profiled.slope


def _extra_df(choice: Choice, dispersion: float) -> float:
    """Return tr(C X'WX), where C is what the variance of rho adds to that of the coefficients.

    It moves their mean, and the root of their covariance V (Wood, Pya and Säfken 2016). The
    second part is tr(X'WX V S_j V S_k V) / 4 for a root that turns no more than it must. The
    paper's triangular root turns more, by an amount that depends on the basis, unless the penalty
    is the same in all directions. `_TURNING` is what that typically comes to in mgcv's bases.
    """
    criterion, free = choice.spot.criterion, choice.free
    if not (free.any() and dispersion > 0):
        return 0.0
    ridge, triangle = criterion.ridge, criterion.ridge.quadratic.triangle[:-1, :-1]
    curvatures, axes = np.linalg.eigh(criterion.hessian[np.ix_(free, free)] / 2)
    moved = axes.T @ ridge.moves[free] @ triangle.T
    means = (moved**2).sum(axis=1) / np.where(curvatures > 1e-10, curvatures, np.inf) / dispersion
    parts, spread = ridge.parts[free], triangle @ ridge.covariance
    is_even = ((parts == 0) | (parts == parts.max(axis=1, keepdims=True))).all(axis=1)
    parts = (axes.T * np.where(is_even, 1, math.sqrt(_TURNING))) @ parts
    roots = ((parts @ (ridge.covariance * (spread.T @ spread))) * parts).sum(axis=1) / 4
    return float(means.sum() + roots @ (1 / (np.maximum(curvatures, 0) + _PRIOR_PRECISION)))
