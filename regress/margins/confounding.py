"""Predictors whose effects are partly in the absorbed ones, and so are not identified."""

import numpy as np

from regress.design.spec import Spec
from regress.errors import warn
from regress.estimators.fit import Fit
from regress.inference.combinations import Estimates
from regress.margins.axes import Axis
from regress.margins.tangents import direct_readers
from regress.transforms.bindings import columns_read


def confounded_slope(fit: Fit, name: str) -> bool:
    """Say whether absorbed effects hold part of the slope in a column."""
    return fit.confounds([name, *(node.key for node in direct_readers(fit.spec, name))])


def confounded_axis(fit: Fit, axis: Axis) -> bool:
    """Say whether they hold part of the differences along an axis."""
    if not axis.key:
        return confounded_slope(fit, axis.name)
    # A factor such as I(year >= start) can change while the year and the unit stay.
    return fit.confounds([axis.key, *fit.spec.reads.labelled(fit.spec.terms.variables[axis.key])])


def warn_of_confounded(fit: Fit, name: str) -> None:
    """Say why the effect of a predictor is NaN, and what to ask for or to fit instead."""
    advice = f"Ask for the effect of another predictor at each value of {name}, with by= or at=."
    if sloped := _factor_with_slopes(fit.spec, name):
        advice = (
            f"Each level of {sloped} has its own slope in {name}. To average those, write them "
            f"before the bar, as in C(firm) * {name}."
        )
    warn(f"the absorbed effects hold part of the effect of {name}, which is given as NaN. {advice}")


def unknown_effects(fit: Fit, count: int) -> Estimates:
    """Return NaN for each of some effects, in each of any classes."""
    count *= len(fit.link.classes) or 1
    return Estimates(np.full(count, np.nan), np.full((fit.estimates.rank, count), np.nan))


def _factor_with_slopes(spec: Spec, name: str) -> str | None:
    """Return the label of an absorbed factor that has slopes in a column."""
    for f, columns in spec.slope_columns.items():
        nodes = [spec.request.variables[key] for term in columns.terms for key in term.keys]
        if name in columns_read(nodes, spec.bindings):
            return spec.groupings[f].label
    return None
