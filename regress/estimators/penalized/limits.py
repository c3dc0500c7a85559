"""Refuse an ID column. Nearly all its dummies enter a path, which costs their number cubed."""

import math

from regress.design.build import Design
from regress.errors import DataError, listing
from regress.estimators.glm.families import Family

_LARGE_FACTOR = 100  # levels
# The most dummies, by alpha, for a path and for its folds. Least squares has shortcuts for ridge
# and the lasso; anything else solves several systems at each lambda.
_MOST_FOR_LEAST_SQUARES = {0.0: (3000, 1500), 1.0: (2000, 1000)}
_MOST = 1000, 1000


def refuse_many_levels(
    design: Design, family: Family, alpha: float, in_folds: bool = False
) -> None:
    """Raise if large factors make too many columns, and there are rows enough to use them."""
    limits = _MOST_FOR_LEAST_SQUARES.get(alpha, _MOST) if family.is_least_squares else _MOST
    most, layout = limits[in_folds], design.spec.layout
    if len(layout.names) <= most:
        return
    large = [
        term
        for term in layout.terms
        if math.prod(part.coding.levels for part in term.parts if part.coding) > _LARGE_FACTOR
    ]
    dummies = sum(term.stop - term.start for term in large)
    if dummies > most and design.sample.tally.rows > most:
        raise DataError(
            f"the levels of {listing([term.label for term in large])} make {dummies:,} columns, "
            f"and the limit for {'cross-validating ' * in_folds}this path is {most:,}. Leave out "
            'an ID, as in "y ~ . - id", or merge rare levels.'
        )
