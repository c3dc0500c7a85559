"""The estimator of ``loess``, and its fit.

With L the matrix that takes the responses to the fitted values, and R = (I - L)'(I - L), the error
variance is the residual squares over tr(R), on tr(R)² / tr(R²) df (Cleveland and Devlin 1988).
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from regress.design.build import Data, Design
from regress.design.rows import Rows
from regress.design.spec import Request, Spec
from regress.errors import DataError, FormulaError, RegressError
from regress.estimators.abilities import DESCRIBED
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.local.bins import Reach, corners
from regress.estimators.local.surface import MOST_GRIDDED, Grid, Surface, points_of
from regress.estimators.parameters import Parameters
from regress.estimators.predictor import Predictor
from regress.linalg.arrays import Floats, Ints
from regress.linalg.cells import sums_in
from regress.linalg.coefficients import Coefficients
from regress.linalg.local import ROBUST_FITS, bisquare_weights
from regress.transforms.bindings import Scope

NO_COEFFICIENTS = "a local regression has no coefficients. Use predict() and plot(), or gam()."
_MOST_PREDICTORS = 4
_EXACT_ROWS = 500  # beyond this, tr(R²) is tr(R) to three digits


@dataclass(frozen=True, eq=False, kw_only=True)
class LocalPredictor(Predictor):
    """Its whole variance is one that no coefficients give."""

    keys: Sequence[str]
    scales: Floats
    surface: Surface | Grid
    dispersion: float

    def linear(self, rows: Rows) -> Floats:
        return self.surface.at(_predictors(rows, self.keys) / self.scales[:, None]).fitted

    def gradients(self, rows: Rows) -> Iterator[tuple[slice, Floats]]:
        yield slice(None), np.empty((1, 0, rows.n))

    def other_variance(self, rows: Rows) -> Floats:
        heights = self.surface.at(_predictors(rows, self.keys) / self.scales[:, None])
        return self.dispersion * heights.variances

    def working_residuals(self, rows: Rows) -> Floats:
        return rows.y - self.linear(rows)


@dataclass(frozen=True, eq=False, kw_only=True)
class LocalFit(Fit):
    """A surface with its errors."""

    surface: Surface | Grid  # of the predictors over their `scales`
    scales: Floats
    equivalent_parameters: float

    claims = frozenset(["mean errors", "prediction intervals", "resampling"])
    reasons = dict.fromkeys(DESCRIBED, NO_COEFFICIENTS) | {"hat matrix": "pass folds=10."}

    @property
    def parameters(self) -> Parameters:
        return Parameters(self.layout, ())

    @property
    def figures(self) -> Sequence[str]:
        return "sigma", "enp", "df_residual", "nobs"

    @property
    def own_figures(self) -> Mapping[str, float]:
        return {"enp": self.equivalent_parameters}

    @cached_property
    def predictor(self) -> LocalPredictor:
        return LocalPredictor(
            self.parameters, self.estimates, keys=list(self.spec.terms.variables),
            scales=self.scales, surface=self.surface, dispersion=self.dispersion,
        )  # fmt: skip

    def facts(self) -> Mapping[str, Any]:
        return dict.fromkeys(("unidentified", "typical", "centres", "residuals"))


@dataclass(frozen=True)
class Local(Estimator):
    """Local polynomials, by least squares or, for the symmetric family, by Tukey's bisquare."""

    span: float
    degree: int
    family: str

    name = "loess"

    @property
    def shown_options(self) -> Mapping[str, str]:
        family = {"family": json.dumps(self.family)} if self.family != "gaussian" else {}
        return {"span": f"{self.span:g}", "degree": str(self.degree), **family}

    def adapted(self, request: Request) -> Request:
        return replace(super().adapted(request), hierarchy="off")

    def design(self, request: Request, data: Data, scope: Scope) -> Design:
        terms = request.terms
        if request.absorbed or terms.offsets or not 0 < len(terms.variables) <= _MOST_PREDICTORS:
            raise FormulaError(
                f"loess() takes one to {_MOST_PREDICTORS} numeric predictors, as in y ~ x + z, and "
                "no offset or absorbed effects. For those, use gam()."
            )
        return super().design(request, data, scope)

    def solve(self, design: Design) -> Fit:
        rows = design.sample.rows("loess()").without_zero_weights()
        x, scales = _scaled_predictors(design.spec, rows)
        self._refuse_short_span(*x.shape)
        given = np.ones(rows.n) if rows.weights is None else rows.weights
        places, wide = points_of(x)
        is_binned, wide = wide is not None, places if wide is None else wide
        reach = Reach(x, wide, self.span) if is_binned else None
        quick = reach if len(x) == 1 else None  # for the traces, which need no exact radii
        surface = self._surface(x, wide, is_binned, quick, rows.y, given, 1.0)
        at_points, parameters, first, second = _traces(surface, wide, given)
        surface_of = partial(self._surface, x, places, is_binned, reach)
        if is_binned:
            surface = surface_of(rows.y, given, 1.0)
        residuals = rows.y - (surface.at(x).fitted if is_binned else at_points[places])
        if self.family == "symmetric":
            for _ in range(ROBUST_FITS - 1):
                trust = bisquare_weights(residuals)
                surface = surface_of(rows.y, given, trust)
                residuals = rows.y - (fitted := surface.at(x).fitted)
            pseudo = fitted + _pseudo_residuals(residuals, given, trust)
            residuals = pseudo - surface_of(pseudo, given, 1.0).at(x).fitted
        if not first > 1e-6:
            raise DataError("the surface passes through every row. Use a larger span.")
        squares = float(given @ residuals**2)
        return LocalFit(
            spec=design.spec,
            sample=design.sample,
            estimator=self,
            estimates=Coefficients.of(np.empty(0)),
            deviance=squares,
            df_residual=first,
            dispersion=squares / first,
            df_tests=first**2 / second,
            surface=surface,
            scales=scales,
            equivalent_parameters=parameters,
        )

    def state(self, fit: LocalFit) -> dict[str, Any]:
        if len(fit.scales) > MOST_GRIDDED:
            raise RegressError(
                f"a file holds no rows, and a grid cannot stand in for them with {len(fit.scales)} "
                "predictors. Pickle the fit, or use gam()."
            )
        grid = fit.surface.grid if isinstance(fit.surface, Surface) else fit.surface
        options = {"span": self.span, "degree": self.degree, "family": self.family}
        own = {"scales": fit.scales, "equivalent_parameters": fit.equivalent_parameters}
        return super().state(fit) | options | own | {"axes": grid.axes, "heights": grid.heights}

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        estimator = cls(state["span"], state["degree"], state["family"])
        return LocalFit(
            **estimator.restored_fields(design, state),
            surface=Grid(state["axes"], state["heights"]),
            scales=state["scales"],
            equivalent_parameters=state["equivalent_parameters"],
        )

    def _surface(
        self, x: Floats, places: Ints, is_binned: bool, reach: Reach | None,
        y: Floats, given: Floats, trust: Any,
    ) -> Surface:  # fmt: skip
        weights = given * trust
        sums = sums_in(places, np.array([np.ones(len(y)), weights, weights * y, weights * trust]))
        counts, total, totals, variances = _shared(sums, 2 ** len(x) if is_binned else 1)
        if is_binned:
            points, heights = corners(x, places, weights, y)
            totals = total * heights
        else:
            points = np.empty((len(x), len(counts)))
            points[:, places] = x
        ranges = np.column_stack([x.min(axis=1), x.max(axis=1)])
        return Surface(
            points,
            counts,
            total,
            totals,
            variances,
            self.span,
            self.degree,
            ranges,
            is_binned,
            reach,
        )

    def _refuse_short_span(self, predictors: int, n: int) -> None:
        needed = math.comb(predictors + self.degree, self.degree) + 1
        if min(n, n * self.span + 1e-5) < needed:
            cure = (
                f"a span of {math.ceil(100 * needed / n) / 100:g}" if n >= needed else "more rows"
            )
            raise DataError(
                f"each local fit of degree {self.degree} needs {needed} rows, and a span of "
                f"{self.span:g} of {n:,} has fewer. Use at least {cure}, or a lower degree."
            )


def _predictors(rows: Rows, keys: Sequence[str]) -> Floats:
    return np.vstack([rows.values[key] for key in keys], dtype=float)


def _scaled_predictors(spec: Spec, rows: Rows) -> tuple[Floats, Floats]:
    """As in R, distances are in standard deviations, trimmed of a tenth at each end."""
    for key, node in spec.terms.variables.items():
        if key in spec.factors or len(spec.variables[key].names) > 1:
            raise node.error(f"loess() takes numbers, and {node.label} is not one. Use gam().")
        if not np.ptp(rows.values[key]):
            raise node.error(f"{node.label} has only one value.", DataError)
    x, cut = _predictors(rows, list(spec.terms.variables)), math.ceil(rows.n / 10)
    scales = x.std(axis=1)
    if len(x) > 1 and rows.n > 2 * cut + 1:
        trimmed = np.sort(x, axis=1)[:, cut:-cut].std(axis=1, ddof=1)
        scales = np.where(trimmed > 1e-12 * scales, trimmed, scales)
    return x / scales[:, None], scales


def _shared(sums: Floats, parts: int) -> Floats:
    return np.repeat(sums / parts, parts, axis=-1)


def _traces(surface: Surface, places: Ints, weights: Floats) -> tuple[Floats, float, float, float]:
    """Return the fit at the surface's own points; and tr(L'L), tr(R) and tr(R²)."""
    n, squares = len(places), sums_in(places, weights[None] ** 2)[0]
    squares = _shared(squares, len(surface.counts) // len(squares))
    trace, parameters, fitted, kept = 0.0, 0.0, np.empty(len(squares)), []
    for at, operator in surface.operators(surface.points):
        fitted[at] = operator @ surface.totals
        trace += float(operator[:, at].diagonal() @ surface.weights[at])
        parameters += float(surface.counts[at] @ operator**2 @ squares)
        kept += [operator] * (n <= _EXACT_ROWS and not surface.is_binned)
    first = n - 2 * trace + parameters
    if not kept:
        return fitted, parameters, first, first
    rest = np.vstack(kept).take(places, axis=0).take(places, axis=1)
    rest *= -weights
    rest.flat[:: n + 1] += 1
    products = rest.T @ rest
    return fitted, parameters, first, float(np.vdot(products, products))


def _pseudo_residuals(residuals: Floats, weights: Floats, trust: Floats) -> Floats:
    """Return psi(r) / mean(psi'), with which least squares has the errors of the robust fit."""
    sizes = np.abs(residuals) * np.sqrt(weights)
    squares = (sizes / (6 * np.median(sizes) or math.inf)) ** 2
    return trust * residuals / np.mean(np.sqrt(trust) * (trust > 1e-11) * (1 - 5 * squares))
