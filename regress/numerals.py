"""Numbers as R writes them, for labels and for printed tables."""

import math
from collections.abc import Iterable

EPSILON = math.ulp(1.0)


def format_numbers(
    values: Iterable[float], digits: int = 7, missing: str = "NA", fixed: bool = False
) -> list[str]:
    """Write numbers in one common notation, like R's ``format``, without its padding.

    Every value shows `digits` significant digits unless fewer represent it as well. Fixed
    notation is used when it is no wider than scientific, or when `fixed`.

    >>> format_numbers([7.032594, 0.047537], 4)
    ['7.03259', '0.04754']
    >>> format_numbers([1e-8, 1.5], 4)
    ['1.0e-08', '1.5e+00']
    """
    numbers = [value + 0.0 for value in values]  # adding zero removes the sign of -0.0
    pattern = _notation([value for value in numbers if math.isfinite(value)], digits, fixed)
    return [
        format(value, pattern) if math.isfinite(value) else _NOT_FINITE.get(value, missing)
        for value in numbers
    ]


_NOT_FINITE = {math.inf: "Inf", -math.inf: "-Inf"}


def _notation(values: list[float], digits: int, always_fixed: bool) -> str:
    if not values:
        return ""
    decimals, significant, exponent_width, pattern = 0, 1, 4, f".{digits - 1}e"
    for value in values:
        mantissa, _, power = format(abs(value), pattern).partition("e")
        needed = len(mantissa.rstrip("0")) - 1 or 1
        if needed > significant:
            significant = needed
        if needed - int(power) - 1 > decimals:
            decimals = needed - int(power) - 1
        if len(power) > 3:
            exponent_width = 5
    least, most = min(values), max(values)
    whole = max(_whole_places(-least, digits) + 1 if least < 0 else 1, _whole_places(most, digits))
    fixed = whole + (decimals + 1 if decimals else 0)
    scientific = (least < 0) + significant + (significant > 1) + exponent_width
    return f".{decimals}f" if always_fixed or fixed <= scientific else f".{significant - 1}e"


def _whole_places(value: float, digits: int) -> int:
    """Count the digits before the point. Rounding may carry into one more, if it is shown."""
    if value < 1:
        return 1
    places = int(format(value, f".{digits - 1}e").partition("e")[2]) + 1
    return places - (places > digits and value + 0.5 < float(f"1e{places - 1}"))


def format_number(value: float, digits: int = 15, missing: str = "NA") -> str:
    """Write one number; the default is how R labels it.

    >>> format_number(100000.0), format_number(0.1 + 0.2), format_number(123456.0)
    ('1e+05', '0.3', '123456')
    """
    return format_numbers([value], digits, missing)[0]


def format_general(value: float, digits: int) -> str:
    """Write one number with C's ``%g``, like R's ``formatC``."""
    if math.isfinite(value):
        return f"{value + 0.0:.{digits}g}"
    return _NOT_FINITE.get(value, "NaN")


def format_p_values(values: Iterable[float], digits: int) -> list[str]:
    """Write p-values like R's ``format.pval``: the tiniest as a bound, small ones apart.

    >>> format_p_values([0.0014, 3e-9, 1e-30], 3)
    ['0.0014', '3e-09', '<2e-16']
    """
    numbers = list(values)
    cells = ["NA"] * len(numbers)
    widest = 0
    for low, high in ((EPSILON, 1e-4), (1e-4, math.inf)):
        at = [i for i, value in enumerate(numbers) if low <= value < high]
        for i, text in zip(at, format_numbers([numbers[i] for i in at], digits), strict=True):
            cells[i], widest = text, max(widest, len(text))
    # The bound loses digits, and then its space, to stay as narrow as the other entries.
    digits = max(1, digits - 2)
    if widest and digits > 1 and digits + 6 > widest:
        digits = max(1, widest - 7)
    tight = digits == 1 and widest <= 6
    bound = ("<" if tight else "< ") + format_number(EPSILON, digits)
    return [bound if value < EPSILON else cell for value, cell in zip(numbers, cells, strict=True)]


def zap_small(values: Iterable[float], digits: int) -> list[float]:
    """Round so that values negligible beside the largest become zero, like R's ``zapsmall``."""
    numbers = list(values)
    largest = max((abs(value) for value in numbers if not math.isnan(value)), default=0.0)
    places = max(0.0, digits - math.log10(largest)) if largest > 0 else digits
    return [round(value, math.floor(places + 0.5)) for value in numbers]
