"""The contract of an estimator: from a formula to a design, and from that to a fit."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from regress.design.build import Data, Design, build
from regress.design.layout import Layout
from regress.design.request import read_request, revise_request
from regress.design.sample import InMemorySample
from regress.design.spec import NUMBER, Request, ResponseKind
from regress.errors import DataError, FormulaError, RegressError, warn
from regress.estimators.absorbed import Absorbed
from regress.estimators.fit import Fit
from regress.estimators.submodels import Submodels
from regress.linalg.arrays import Floats, Ints
from regress.progress import progress
from regress.transforms.bindings import Scope

_MOST_LEFT_OUT_CELLS = 2e10  # some minutes


class Estimator(ABC):
    """A way to fit a design, with its options. Every refit goes through it."""

    name: ClassVar[str]  # in a file
    absorbs: ClassVar[bool] = False  # whether `solve` fits the effects of factors after a bar

    @property
    def function(self) -> str:
        """The name of the function that a user calls."""
        return self.name

    @property
    def shown_options(self) -> Mapping[str, str]:
        """The options to print in the call."""
        return {}

    @property
    def response_kind(self) -> ResponseKind:
        """What the response may be."""
        return NUMBER

    def read(self, formula: str, columns: Sequence[str]) -> Request:
        """Return what a formula asks for, where "." stands for `columns`."""
        return self.adapted(read_request(formula, columns))

    def revise(self, request: Request, change: str) -> Request:
        """Apply a formula such as ``. ~ . - x``."""
        return revise_request(request, change)

    def adapted(self, request: Request) -> Request:
        """Return a request that another estimator read, as this one would have read it."""
        kind = self.response_kind
        return request if request.response_kind == kind else replace(request, response_kind=kind)

    @abstractmethod
    def solve(self, design: Design) -> Fit:
        """Fit a design."""

    def submodels(self, design: Design, layout: Layout, fit: Fit | None = None) -> Submodels:
        """Return the fits of some columns of a layout. `fit` is that of them all, if known."""
        raise NotImplementedError

    def resampled(self, fit: Fit, counts: Ints) -> Floats:
        """Return the coefficients for each row of `counts`, which says how often a row is drawn.

        One that a resample cannot estimate is NaN.
        """
        replicates = []
        for count in counts:
            try:
                again = self._reweighted(fit, count)
            except DataError:
                replicates.append(np.full(len(fit.names), np.nan))
                continue
            unknown = again.estimates.tied_to(again.aliased & ~fit.aliased)
            replicates.append(np.where(unknown, np.nan, again.coefficients))
        return np.array(replicates)

    def left_out(self, fit: Fit) -> Floats:
        """Return each row's prediction from the fit of all the others."""
        rows = fit.sample.rows("cross-validation")
        if rows.n**2 * (fit.rank + 10) > _MOST_LEFT_OUT_CELLS:
            raise RegressError(
                f"leaving out each of {rows.n:,} rows takes too long. Pass folds=10."
            )
        predictions = np.empty(rows.n)
        with progress("cross-validation", rows.n) as advance:
            for row in range(rows.n):
                again = self._reweighted(fit, np.arange(rows.n) != row)
                predictions[row] = again.mean_function(rows.take(slice(row, row + 1)))[0]
                advance(1)
        return predictions

    def profile_intervals(self, fit: Fit, at: Ints, level: float) -> Floats | None:
        """Return profile intervals for the coefficients `at`; None if they are Wald's."""
        return None

    def starting_from(self, fit: Fit) -> "Estimator":
        """Return the same estimator, told of a fit to nearly the same rows, and quiet."""
        return self

    def _reweighted(self, fit: Fit, counts: Any) -> Fit:
        rows = fit.sample.rows("resampling")
        weights = counts * (1.0 if rows.weights is None else rows.weights)
        sample = InMemorySample(rows.regressing(rows.response, weights))
        return self.starting_from(fit).solve(Design(fit.spec, sample))

    def state(self, fit: Any) -> dict[str, Any]:
        """Return what `restore` needs: numbers, text, arrays and estimates, under a file's keys."""
        return {
            "coefficients": fit.estimates,
            "deviance": fit.deviance,
            "df_residual": fit.df_residual,
            "dispersion": fit.dispersion,
            "df_tests": fit.df_tests,
        }

    @classmethod
    @abstractmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        """Return a fit from its `state`."""

    def restored_fields(self, design: Design, state: Mapping[str, Any]) -> dict[str, Any]:
        """Return the fields of a fit from the default `state`."""
        numbers = {
            name: state[name] for name in ("deviance", "df_residual", "dispersion", "df_tests")
        }
        own = {"estimator": self, "estimates": state["coefficients"]}
        return {"spec": design.spec, "sample": design.sample, **own, **numbers}

    def design(self, request: Request, data: Data, scope: Scope) -> Design:
        """Build the design of a request that has a response."""
        if request.terms.response is None:
            raise FormulaError(f"the formula needs a response, as in y {request.terms.typed[:60]}.")
        if request.absorbed is not None and not self.absorbs:
            raise FormulaError(
                f"{self.function}() cannot absorb effects. Write each factor as a term, as in "
                "C(firm), if its levels have many rows."
            )
        return build(request, data, scope)

    def fit(self, request: Request, data: Data, scope: Scope) -> Fit:
        """Build the design of a request, and fit it."""
        with data.unchecked():  # it is read, or checked, as the design is built
            fit = self.solve(self.design(request, data, scope))
        for note in fit.identification_notes:
            warn(note)
        return fit
