"""Estimates whose noise clustered errors cannot see.

The residuals of a cell with a coefficient of its own sum to zero, whatever its errors do. If every
cell of a term lies within one cluster, so do the clusters' scores for that term.
"""

from collections.abc import Iterable

from regress.design.layout import TermColumns
from regress.errors import warn
from regress.inference.covariance import Covariance


def hides_noise(covariance: Covariance, terms: Iterable[TermColumns] | None = None) -> bool:
    """Say, with a warning, whether that befalls the effects of some terms; by default, a mean."""
    if terms is None:
        within = covariance.terms_within
    else:  # only a term with factors is worth the pass
        coded = (term.label for term in terms if any(part.coding for part in term.parts))
        within = [label for label in coded if label in covariance.terms_within]
    if within:
        what = "a mean" if terms is None else "those effects"
        others = "Effects that vary within clusters have sound errors. " * (terms is None)
        warn(
            f"each level of {within[0]} has an effect and lies within one cluster, so clustered "
            f"errors cannot see the noise in {what}, and are given as NaN. {others}Use errors that "
            "are not clustered so, or random effects."
        )
    return bool(within)
