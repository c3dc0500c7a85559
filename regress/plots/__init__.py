"""Figures of fitted models. They need matplotlib, which the ``plot`` extra installs.

Each takes ``ax=``, returns its axes or figure, and leaves the global style alone. Beyond 5,000
rows, points are drawn as a density.
"""

from regress import argument_hints as _argument_hints
from regress.plots.cell_means import means
from regress.plots.chances import calibration, roc
from regress.plots.curves import fitted_line, plane
from regress.plots.estimates import coefficients
from regress.plots.groups import random_effects
from regress.plots.partial import added_variable, terms
from regress.plots.sampling import rss_contours, sampled_lines

__all__ = [
    "added_variable", "calibration", "coefficients", "fitted_line", "means", "plane",
    "random_effects", "roc", "rss_contours", "sampled_lines", "terms",
]  # fmt: skip

_argument_hints.hint_functions(globals(), __all__)
