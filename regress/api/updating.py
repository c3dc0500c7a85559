"""From a fit, and what is to change, to another fit."""

from dataclasses import replace
from enum import Enum
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from regress.api.fitting import fit_request
from regress.design.build import as_data
from regress.design.request import Options, with_options
from regress.design.spec import Request
from regress.errors import DataError
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.formula.foreign import formula_text
from regress.inference.covariance import repeated_choice
from regress.options import whole_number
from regress.transforms.bindings import Scope, layered

T = TypeVar("T")

# The fields of a request that an option sets, where those are not just its namesake.
_FIELDS = {
    "subset": ("subset", "positions"),
    "absorb": ("absorbed",),
    "contrasts": ("contrasts", "default_contrasts"),
}


class Same(Enum):
    """Marks an option that ``update`` was not given, since None removes one."""

    SAME = "same"

    def __repr__(self) -> str:
        return "<same>"


SAME = Same.SAME
Revised: TypeAlias = T | Same | None


class Change(NamedTuple):
    """The arguments of an ``update``, other than its estimator's own."""

    formula: Any
    data: Any
    absorb: Any = SAME
    weights: Any = SAME
    subset: Any = SAME
    vcov: Any = SAME
    na_action: Any = SAME
    contrasts: Any = SAME
    hierarchy: Any = SAME
    method: Any = SAME
    env: Any = SAME

    @property
    def options(self) -> Options:
        """The options that get a new value."""
        return Options(*(revised(getattr(self, name), None, None) for name in Options._fields))

    def without_removed(self, request: Request) -> Request:
        """Return a request in which each option that is None has its default."""
        plain = Request(request.terms)
        removed = (name for name in Options._fields if getattr(self, name) is None)
        fields = [field for name in removed for field in _FIELDS.get(name, (name,))]
        return replace(request, **{field: getattr(plain, field) for field in fields})


def revised(given: Revised[T], old: T, default: T) -> T:
    """Return an option's value in a refit: the `old` if it is left out, the `default` for None."""
    return old if isinstance(given, Same) else default if given is None else given


def updated(fit: Fit, estimator: Estimator, change: Change, scope: Scope) -> Fit:
    """Refit with some things changed. Only a new ``env`` overrides the old fit's constants."""
    same_data = change.data is None
    if same_data:
        request, data = fit.design.request_again(), fit.sample.data.copy()
    elif fit.spec.request.positions is not None and change.subset is SAME:
        raise DataError("the subset was a vector for the old data. Pass it again, or subset=None.")
    else:
        request = replace(fit.spec.request, extra_na_variables=())
        data = as_data(change.data, lasting=True)
    request = estimator.adapted(change.without_removed(request))
    if (text := formula_text(change.formula)) != ". ~ .":
        request = estimator.revise(request, text)
    if change.vcov is SAME:
        vcov: Any = repeated_choice(fit.meat, same_data)
    else:
        vcov = "classical" if change.vcov is None else change.vcov
    old = fit.spec.bindings.scope()
    names = layered(old, scope) if change.env in (SAME, None) else layered(scope, old)
    return fit_request(estimator, with_options(request, data, change.options), data, names, vcov)


def without_rows(fit: Fit, labels: Any, positions: Any) -> Fit:
    """Refit on the same subset, less some rows."""
    data, request = fit.sample.rows("leaving rows out").data, fit.design.request_again()
    named, numbered = (
        list(x) if pd.api.types.is_list_like(x) else [x] for x in (labels, positions)
    )
    if any(isinstance(label, bool | np.bool_) for label in named):
        raise DataError("without() takes the labels of rows. For a mask, use update(subset=).")
    gone = data.has_label(pd.Index(named))
    gone[[whole_number("a position", at, most=data.n - 1) for at in numbered]] = True
    before = np.arange(data.n) if request.positions is None else request.positions
    request = replace(request, positions=before[~gone[before]])
    vcov = repeated_choice(fit.meat, same_data=True)
    return fit_request(fit.estimator, request, data.copy(), fit.spec.bindings.scope(), vcov)
