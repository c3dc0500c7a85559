"""A change of a predictor that would change an absorbed effect has no known size."""

import numpy as np

from regress.design.predictors import labelled_columns
from regress.errors import warn
from regress.estimators.fit import Fit
from regress.inference.combinations import Estimates
from regress.margins.axes import Axis
from regress.margins.tangents import direct_readers
from regress.transforms.bindings import columns_read


def absorbed_slope(fit: Fit, name: str) -> bool:
    """Say whether the absorbed effects hold part of the slope in a column."""
    if not (fit.absorbed and fit.typical):
        return False
    keys = [node.key for node in direct_readers(fit.spec, name)]
    return not fit.typical.absorbed.isdisjoint([name, *keys])


def absorbed_axis(fit: Fit, axis: Axis) -> bool:
    """Say whether they hold part of the differences along an axis."""
    spec = fit.spec
    if (terms := spec.request.absorbed) is None:
        return False
    defining = {*columns_read(terms.variables.values(), spec.bindings), *terms.variables}
    if not axis.key:
        return axis.name in defining or absorbed_slope(fit, axis.name)
    # A factor such as I(year >= start) can change while the year and the unit stay.
    own = [axis.key, *labelled_columns(spec.terms.variables[axis.key], spec)]
    return not defining.union(fit.typical.absorbed if fit.typical else ()).isdisjoint(own)


def warn_of_absorbed(name: str) -> None:
    """Say why the effect of a predictor is NaN."""
    warn(
        f"the absorbed effects hold part of the effect of {name}, which is given as NaN. Ask for "
        f"the effect of another predictor at each value of {name}, with by= or at=."
    )


def unknown_effects(fit: Fit, name: str, count: int) -> Estimates:
    """Return NaN for each of some effects of an absorbed predictor, and say why."""
    warn_of_absorbed(name)
    return Estimates(np.full(count, np.nan), np.full((fit.solution.rank, count), np.nan))
