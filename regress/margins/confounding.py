"""A change of a predictor that would change the effect of a group has no known size."""

import numpy as np

from regress.design.predictors import labelled_columns
from regress.errors import warn
from regress.estimators.fit import Fit
from regress.inference.combinations import Estimates
from regress.margins.axes import Axis
from regress.margins.tangents import direct_readers


def confounded_slope(fit: Fit, name: str) -> bool:
    """Say whether the effects of groups hold part of the slope in a column."""
    return fit.confounds([name, *(node.key for node in direct_readers(fit.spec, name))])


def confounded_axis(fit: Fit, axis: Axis) -> bool:
    """Say whether they hold part of the differences along an axis."""
    if not axis.key:
        return confounded_slope(fit, axis.name)
    # A factor such as I(year >= start) can change while the year and the unit stay.
    return fit.confounds(
        [axis.key, *labelled_columns(fit.spec.terms.variables[axis.key], fit.spec)]
    )


def warn_of_confounded(name: str) -> None:
    """Say why the effect of a predictor is NaN."""
    warn(
        f"the absorbed effects hold part of the effect of {name}, which is given as NaN. Ask for "
        f"the effect of another predictor at each value of {name}, with by= or at=."
    )


def unknown_effects(fit: Fit, count: int) -> Estimates:
    """Return NaN for each of some effects, in each of any classes."""
    count *= len(fit.link.classes) or 1
    return Estimates(np.full(count, np.nan), np.full((fit.estimates.rank, count), np.nan))
