"""Polynomial and spline bases. Their columns are made only once the model is known to hold them."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from regress.data.column import Column, Value
from regress.errors import DataError, FormulaError, warn
from regress.limits import MAX_COLUMNS
from regress.linalg.arrays import Floats
from regress.transforms.functions.arguments import column_numbers, count, numbers, switch
from regress.transforms.statistics import MOMENTS, QUANTILES, RECURRENCE, Learn, present

_MOST_DEGREE = 100

_Basis = Callable[[Floats], Floats]


def poly(learn: Learn, x: Value, *more: Value, degree: Value = 1.0, raw: Value = False) -> Column:
    """Return orthogonal polynomials, or plain powers, in one variable or several."""
    if len(more) == 1 and not isinstance(more[0], Column):
        degree, more = more[0], ()
    top, inputs = count(degree, "degree", most=_MOST_DEGREE), list(map(column_numbers, (x, *more)))
    if math.comb(top + len(inputs), top) > MAX_COLUMNS:
        raise FormulaError(f"this is too large: a model can have at most {MAX_COLUMNS:,} columns.")
    bases: list[_Basis] = []
    for i, values in enumerate(inputs):
        if switch(raw, "raw"):
            bases.append(partial(_powers, top))
            continue
        learned = learn(RECURRENCE._replace(name=f"recurrence {i + 1}"), present(values), top)
        if len(learned["norms"]) < top:
            raise DataError(
                "the degree must be less than the number of distinct values, which is "
                f"{len(learned['shifts'])}."
            )
        bases.append(partial(_orthogonal, learned))
    if not more:
        return _numbered(inputs[0], bases[0], top)
    degrees = list(_degrees(len(inputs), top))[1:]
    suffixes = [".".join(map(str, each)) for each in degrees]
    basis = partial(_products, bases, degrees)
    return Column("number", np.array(inputs), suffixes=suffixes, basis=basis)


def _degrees(variables: int, top: int) -> Iterator[list[int]]:
    """Yield each choice of degrees with a total up to `top`, the first varying fastest."""
    degrees = [0] * variables
    while True:
        yield degrees.copy()
        at = 0
        if sum(degrees) == top:  # carry, as in counting
            at = next(i for i, degree in enumerate(degrees) if degree) + 1
            if at == variables:
                return
            degrees[at - 1] = 0
        degrees[at] += 1


def _products(bases: Sequence[_Basis], degrees: Sequence[Sequence[int]], inputs: Floats) -> Floats:
    each = [basis(values) for basis, values in zip(bases, inputs, strict=True)]
    return np.array(
        [math.prod(b[k - 1] for b, k in zip(each, d, strict=True) if k) for d in degrees]
    )


def _powers(top: int, values: Floats) -> Floats:
    return np.array([values**k for k in range(1, top + 1)])


def _orthogonal(learned: Mapping[str, Any], values: Floats) -> Floats:
    shifts, norms = learned["shifts"], learned["norms"]
    centered = values - learned["center"]
    basis = np.empty((len(norms) + 1, len(values)))
    basis[0] = learned["count"] ** -0.5
    for k, norm in enumerate(norms):
        following = np.subtract(centered, shifts[k], out=basis[k + 1])
        following *= basis[k]
        if k:
            following -= norms[k - 1] * basis[k - 1]
        following /= norm
    return basis[1:]


def bs(
    learn: Learn,
    x: Value,
    df: Value = None,
    knots: Value = None,
    degree: Value = 3.0,
    intercept: Value = False,
    boundary_knots: Value = None,
) -> Column:
    """Return a B-spline basis. Beyond the boundary knots, the end pieces continue."""
    values, order = column_numbers(x), count(degree, "degree", most=20)
    skipped = int(not switch(intercept, "intercept"))
    ends, inner = _knots(learn, values, df, knots, boundary_knots, order + 1 - skipped)
    if ((values < ends[0]) | (values > ends[1])).any():
        warn("some values lie beyond the boundary knots of bs(), where the fit is unreliable.")
    basis = partial(_b_splines, ends, inner, order, skipped)
    return _numbered(values, basis, len(inner) + order + 1 - skipped)


def ns(
    learn: Learn,
    x: Value,
    df: Value = None,
    knots: Value = None,
    intercept: Value = False,
    boundary_knots: Value = None,
) -> Column:
    """Return a natural cubic spline basis, which is linear beyond the boundary knots."""
    values, skipped = column_numbers(x), int(not switch(intercept, "intercept"))
    ends, inner = _knots(learn, values, df, knots, boundary_knots, 2 - skipped)
    return _numbered(
        values, partial(_natural_splines, ends, inner, skipped), len(inner) + 2 - skipped
    )


def _knots(
    learn: Learn, values: Floats, df: Value, knots: Value, boundary: Value, df_without: int
) -> tuple[Floats, Floats]:
    """Return the boundary knots and the inner ones, which `df` places at quantiles."""
    # c() is R's NULL.
    df, knots, boundary = (None if each == () else each for each in (df, knots, boundary))
    if boundary is None:
        moments = learn(MOMENTS, values)
        ends = np.array([moments["min"], moments["max"]])
    else:
        ends = np.sort(numbers(boundary, "Boundary.knots"))
    if len(ends) != 2 or not ends[0] < ends[1] or not np.isfinite(ends).all():
        raise DataError("a spline needs two different boundary knots, or two distinct values.")
    if knots is not None:
        inner = np.sort(numbers(knots, "knots"))
        if len(inner) > MAX_COLUMNS or ((inner <= ends[0]) | (inner >= ends[1])).any():
            raise DataError(f"the knots must lie between {ends[0]:g} and {ends[1]:g}.")
        return ends, inner
    wanted = 0 if df is None else count(df, "df", least=df_without) - df_without
    if not wanted:
        return ends, np.empty(0)
    inside = values if boundary is None else values[(values >= ends[0]) & (values <= ends[1])]
    inner = np.array(learn(QUANTILES, inside, np.linspace(0, 1, wanted + 2)[1:-1]))
    for end, nearest in zip(ends, (np.min, np.max), strict=True):
        if not (inner == end).any():
            continue
        if (others := inner[np.abs(inner - end) > 0]).size == 0:
            raise DataError("too many values are equal to place the knots. Give knots = c(...).")
        inner[inner == end] += (nearest(others) - end) / 8  # as R does with ties at an end
    return ends, inner


def _b_splines(ends: Floats, inner: Floats, degree: int, skipped: int, values: Floats) -> Floats:
    size = len(inner) + degree + 1
    return _spline(ends, inner, degree, np.eye(size, size - skipped, -skipped))(values).T


def _natural_splines(ends: Floats, inner: Floats, skipped: int, values: Floats) -> Floats:
    size = len(inner) + 4
    curvature = _spline(ends, inner, 3, np.eye(size, size - skipped, -skipped))(ends, nu=2)
    straight_ends = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
    spline = _spline(ends, inner, 3, np.pad(straight_ends, ((skipped, 0), (0, 0))))
    within = np.clip(values, *ends)
    basis = spline(within)
    beyond = np.flatnonzero(np.abs(values - within) > 0)
    basis[beyond] += (values[beyond] - within[beyond])[:, None] * spline(within[beyond], nu=1)
    return basis.T


def _spline(ends: Floats, inner: Floats, degree: int, coefficients: Floats) -> Any:
    from scipy.interpolate import BSpline  # slow to import, and few models need it

    return BSpline(np.sort(np.append(np.repeat(ends, degree + 1), inner)), coefficients, degree)


def _numbered(values: Floats, basis: _Basis, size: int) -> Column:
    if size == 1:
        return Column("number", basis(values)[0])
    return Column("number", values, suffixes=[str(i + 1) for i in range(size)], basis=basis)
