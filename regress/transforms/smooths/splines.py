"""Cubic regression splines, cyclic or not, and P-splines (Wood 2017, section 5.3)."""

import numpy as np

from regress.errors import DataError
from regress.linalg.arrays import Floats
from regress.transforms.smooths.basis import Spline
from regress.transforms.smooths.penalties import Penalized

OVERHANG = 0.001  # of the range, by which a P-spline's knots reach beyond it


def spread_through(distinct: Floats, count: int) -> Floats:
    """Return knots with equally many of some sorted values between them."""
    at = np.linspace(0, len(distinct) - 1, count)
    low, high = distinct[np.floor(at).astype(np.intp)], distinct[np.ceil(at).astype(np.intp)]
    return low + at % 1 * (high - low)


def cubic(knots: Floats, cyclic: bool = False) -> Penalized:
    """Return the splines that are one at one knot and zero at the others.

    The second derivative is linear in each piece, from a to b over a length h, so that the
    integral of its square is h ((a + b)² / 4 + (b - a)² / 12).
    """
    from scipy.interpolate import CubicSpline  # slow to import, and few models need it

    t, size = (knots - knots[0]) / (knots[-1] - knots[0]), len(knots) - cyclic
    values = np.eye(size)[np.arange(len(knots)) % size]
    spline = CubicSpline(t, values, bc_type="periodic" if cyclic else "natural")
    bends, scales = spline(t, 2), np.sqrt(np.diff(t))[:, None]
    halves = (bends[1:] + bends[:-1]) / 2, (bends[1:] - bends[:-1]) / np.sqrt(12)
    null = np.column_stack([np.ones(size), t[:size]])[:, : 2 - cyclic]
    root = np.vstack([scales * half for half in halves])
    return Penalized(Spline(knots, values, spline(t, 1), cyclic), root, null)


def even_knots(low: float, high: float, size: int) -> Floats:
    """Return the knots of `size` cubic B-splines that cover a range."""
    span = (high - low) * (1 + 2 * OVERHANG)
    return low - (high - low) * OVERHANG + span * np.arange(-3, size + 1) / (size - 3)


def p_spline(knots: Floats, distinct: Floats) -> Penalized:
    """Return cubic B-splines, with a penalty on second differences (Eilers and Marx 1996)."""
    from scipy.interpolate import BSpline  # slow to import, and few models need it

    inner, size = knots[3:-3], len(knots) - 4
    if distinct[0] < inner[0] or distinct[-1] > inner[-1]:
        raise DataError(f"the knots must cover the values, {distinct[0]:g} to {distinct[-1]:g}.")
    t = (knots - inner[0]) / (inner[-1] - inner[0])
    spline = BSpline(t, np.eye(size), 3)
    functions = Spline(inner, spline(t[3:-3]), spline(t[3:-3], 1))
    null = np.vander(np.arange(size, dtype=float), 2, increasing=True)
    return Penalized(functions, np.diff(np.eye(size), 2, axis=0), null)
