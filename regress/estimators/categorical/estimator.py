"""What the estimators of classes share. Each brings only its `Likelihood`."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from regress.design.build import Design
from regress.design.layout import Layout
from regress.design.spec import Spec
from regress.errors import listing, warn
from regress.estimators.absorbed import Absorbed
from regress.estimators.categorical.fit import CategoricalFit
from regress.estimators.categorical.likelihood import Likelihood, Objective
from regress.estimators.categorical.newton import Optimum
from regress.estimators.categorical.profile import profile_intervals
from regress.estimators.categorical.separation import Escape, fit_columns
from regress.estimators.categorical.submodels import CategoricalSubmodels
from regress.estimators.estimability import Estimability, estimability_of
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.submodels import Submodels
from regress.linalg.arrays import Floats, Ints, column_norms
from regress.linalg.coefficients import Coefficients


@dataclass(frozen=True)
class Categorical(Estimator):
    """Maximum likelihood for a response that is one of several classes."""

    is_refit: bool = field(default=False, kw_only=True)  # it then gives no warnings
    usual_intervals: ClassVar[str] = "wald"  # as in R, while the estimates are finite

    @abstractmethod
    def likelihood(self, spec: Spec) -> Likelihood:
        """Return the model's mathematics, unless the formula makes no sense for it."""

    @property
    def options(self) -> Mapping[str, Any]:
        """The arguments that make the estimator again."""
        return {}

    def solve(self, design: Design) -> Fit:
        layout, likelihood = design.spec.layout, self.likelihood(design.spec)
        objective, optimum, escape = fit_columns(design, layout, likelihood)
        columns = likelihood.parameters(layout).columns
        kept, to_coefficients = ~objective.columns.aliased[columns], objective.to_coefficients
        values = np.full(len(kept), np.nan)
        values[kept] = to_coefficients @ optimum.point
        estimates = Coefficients.of(values, to_coefficients @ _root(optimum, escape))
        fit = CategoricalFit(
            spec=design.spec,
            sample=design.sample,
            estimator=replace(self, is_refit=False) if self.is_refit else self,
            estimates=estimates,
            deviance=optimum.deviance,
            df_residual=design.sample.tally.weighted_rows - estimates.rank,
            likelihood=likelihood,
            null_deviance=_null_deviance(objective),
            weight=float(objective.totals.sum()),
            intervals=self.usual_intervals,
        )
        if escape or not kept.all():
            fit = _with_unknowns(fit, objective, escape)
        if escape and not self.is_refit:
            warn(
                f"{separation_note(fit)}. For tests and intervals, "
                "use drop1() and confint(), with classical errors."
            )
        return fit

    def submodels(self, design: Design, layout: Layout, fit: Fit | None = None) -> Submodels:
        design.sample.need_passes("refitting without some terms")
        return CategoricalSubmodels(design, layout, self.likelihood(design.spec))

    def profile_intervals(self, fit: Fit, at: Ints, level: float) -> Floats:
        assert isinstance(fit, CategoricalFit)
        return profile_intervals(fit, at, level)

    def starting_from(self, fit: Fit) -> Estimator:
        return replace(self, is_refit=True)

    def state(self, fit: CategoricalFit) -> dict[str, Any]:
        probed = {"of_rows": fit.of_rows, "of_parameters": fit.of_parameters}
        return super().state(fit) | {
            "options": self.options,
            **{name: getattr(fit, name) for name in _PLAIN},
            **{
                name: each and {"probes": each.probes, "sizes": each.sizes}
                for name, each in probed.items()
            },
        }

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        estimator = cls(**state["options"])
        return CategoricalFit(
            **estimator.restored_fields(design, state),
            **{name: state[name] for name in _PLAIN},
            likelihood=estimator.likelihood(design.spec),
            of_rows=state["of_rows"] and Estimability(**state["of_rows"]),
            of_parameters=state["of_parameters"] and Estimability(**state["of_parameters"]),
        )


_PLAIN = "null_deviance", "weight", "signs", "intervals"
_TIE = 0.02  # a move so small is the search's error: a level of one row moves by about 4


def separation_note(fit: CategoricalFit) -> str:
    """Say what is infinite in a separated fit."""
    return (
        "the data are separated: some rows have no chance of some classes, so some estimates of "
        f"{listing(fit.infinite_terms)} are infinite"
    )


def _root(optimum: Optimum, escape: Escape | None) -> Floats:
    """Return a root of a point's covariance. Nothing reads the variance of what runs off."""
    information = optimum.information
    if escape:
        information = escape.free.T @ information @ escape.free
    values, vectors = np.linalg.eigh(information)
    root = vectors / np.sqrt(np.maximum(values, 1e-16 * values.max(initial=1e-100)))
    return np.hstack([escape.free @ root, escape.null]) if escape else root


def _null_deviance(objective: Objective) -> float:
    design, totals = objective.design, objective.totals
    intercept = design.spec.layout.intercept
    if design.spec.terms.offsets:
        return fit_columns(design, Layout.of(intercept=intercept), objective.likelihood)[1].deviance
    if intercept:
        return -2 * float(totals @ np.log(totals / totals.sum()))
    return 2 * float(totals.sum()) * math.log(len(totals))


def _with_unknowns(
    fit: CategoricalFit, objective: Objective, escape: Escape | None
) -> CategoricalFit:
    """Add what tells which rows and coefficients are aliased or infinite."""
    columns, estimates = objective.columns, fit.estimates
    probes, sizes, _ = estimability_of(columns, fit.sample.tally._replace(log_weights=0.0))
    probes[: columns.intercept] -= columns.shift @ probes
    own = np.append(fit.likelihood.of_dependence(probes[:-1, 0]), 0)[:, None]
    fit = replace(
        fit,
        of_rows=Estimability(probes, sizes),
        of_parameters=(of_parameters := Estimability(own, sizes[fit.parameters.columns])),
    )
    if escape is None:
        return fit
    moves = objective.to_coefficients @ escape.probes
    of_parameters = of_parameters._replace(
        probes=np.hstack([own, estimates.padded(moves, extra=1)])
    )
    units = column_norms(objective.to_coefficients.T)
    moves = moves / units[:, None]
    moves[np.abs(moves[:, 1]) * math.sqrt(objective.sample.size) < _TIE, 1] = 0
    codes = of_parameters.estimability_codes(np.column_stack([0 * units, moves]))
    signs = estimates.padded(np.sign(codes))
    return replace(fit, of_parameters=of_parameters, signs=signs, intervals="profile")
