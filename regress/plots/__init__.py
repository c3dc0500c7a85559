"""Figures of fitted models. They need matplotlib, which the ``plot`` extra installs.

Each takes ``ax=``, returns its axes, and leaves the global style alone. Beyond 5,000 rows, points
are drawn as a density.
"""

from regress.plots.curves import fitted_line, plane
from regress.plots.estimates import added_variable, coefficients, rss_contours, sampled_lines

__all__ = [
    "added_variable",
    "coefficients",
    "fitted_line",
    "plane",
    "rss_contours",
    "sampled_lines",
]
