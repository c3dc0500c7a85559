"""Learn a smooth in two summaries of the rows: their distinct values, and the basis's sums.

Every penalty is left diagonal. Its size then never harms the accuracy of a solve, and its
determinant is a product. The penalties of a tensor product share their axes, since the
constant, which is a product too, is the only column that centring removes.
"""

from collections.abc import Sequence
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from regress.errors import DataError, counted
from regress.frozen import frozen
from regress.linalg.arrays import Floats, orthonormal
from regress.transforms.smooths.basis import Basis, Margin, Spline
from regress.transforms.smooths.penalties import Penalized, signed, without_constant
from regress.transforms.smooths.recipe import LEAST_SIZES, MOST_SIZE, SMOOTH, Recipe
from regress.transforms.smooths.splines import OVERHANG, cubic, even_knots, p_spline, spread_through
from regress.transforms.smooths.thin_plate import null_size, standardized, thin_line, thin_plate
from regress.transforms.statistics import Learn, Statistic, merge_moments, moments_of

MARGINS = "margins of a smooth"  # a statistic that is needed only until the smooth is learned


class Plan(NamedTuple):
    """A recipe, with what the rest of the model asks of it."""

    recipe: Recipe
    knots: Sequence[Sequence[float] | None]  # the user's, for each variable
    centred: bool  # a smooth that multiplies a number needs no constraint
    select: bool  # whether what is not rough has a penalty too


class _Seen(NamedTuple):
    """What some rows show of a smooth's variables."""

    distinct: list[Floats]  # of each margin
    moments: list[dict[str, float]]  # of each variable

    @classmethod
    def of(cls, points: Sequence[Floats]) -> "_Seen":
        with np.errstate(over="ignore"):
            return cls(_distinct(points), [moments_of(x) for each in points for x in each])

    def merge(self, other: "_Seen") -> "_Seen":
        both = [np.hstack(pair) for pair in zip(self.distinct, other.distinct, strict=True)]
        return _Seen(_distinct(both), list(map(merge_moments, self.moments, other.moments)))


def learn_smooth(learn: Learn, plan: Plan, inputs: Floats) -> Any:
    """Return a smooth as plain data, given its variables on the rows that the model uses."""
    placing = Statistic(MARGINS, _Seen.of, _Seen.merge, partial(_margins, plan))
    margins = learn(placing, [inputs] if plan.recipe.function == "s" else inputs[:, None])
    centring = Statistic(SMOOTH.name, _sums, add, partial(_finished, plan, margins))
    return learn(centring, plan, margins, inputs)


def _distinct(points: Sequence[Floats]) -> list[Floats]:
    """Return each margin's distinct points in order, with shape (variables, points)."""
    found = []
    for each in points:
        ordered = np.sort(each) if len(each) == 1 else each[:, np.lexsort(each[::-1])]
        differs = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)
        found.append(ordered if differs.all() else ordered[:, np.append(True, differs)])
    return found


def _margins(plan: Plan, seen: _Seen) -> list[Penalized]:
    recipe, distinct, margins = plan.recipe, seen.distinct, []
    for i, (basis, size, points) in enumerate(
        zip(recipe.bases, recipe.sizes, distinct, strict=True)
    ):
        given = plan.knots[i : i + len(points)]
        if points.shape[1] <= (least := null_size(len(points))):
            raise DataError(
                f"a smooth needs more than {least} distinct values, and the rows used have "
                f"{points.shape[1]}. Write the variable as a plain term."
            )
        if basis == "tp":
            margins.append(
                standardized(_thin(points, given, size), seen.moments[i : i + len(points)])
            )
        else:
            knots = _knots(basis, points[0], given[0], size, recipe.is_sized)
            margins.append(
                p_spline(knots, points[0]) if basis == "ps" else cubic(knots, basis == "cc")
            )
    return margins


def _thin(points: Floats, given: Sequence[Sequence[float] | None], size: int) -> Penalized:
    if any(given):
        if len({len(each or ()) for each in given}) > 1:
            raise DataError("the knots are points, so each variable needs equally many.")
        points = _distinct([np.array(given)])[0]
        if points.shape[1] <= (least := null_size(len(points))):
            raise DataError(f"a thin plate needs more than {least} different knots.")
    size = min(size, points.shape[1])
    return thin_line(points[0], size) if len(points) == 1 else thin_plate(points, size)


def _knots(
    basis: str, distinct: Floats, given: Sequence[float] | None, size: int, is_sized: bool
) -> Floats:
    """Return all the knots, of which the user may give the ends, or all."""
    knots, least = np.unique(given or ()), LEAST_SIZES[basis]
    ends_will_do = basis != "cr" and len(knots) == 2
    if len(knots) and not ends_will_do:
        extra = 4 * (basis == "ps")
        if not (
            len(knots) == size + extra if is_sized else least <= len(knots) - extra <= MOST_SIZE
        ):
            raise DataError(
                f"k = {size} needs {size + extra} different knots"
                f"{', or the two ends' * (basis != 'cr')}, but there are {len(knots)}."
            )
        return knots
    if basis == "ps":
        low, high = (knots if ends_will_do else distinct)[[0, -1]]
        return even_knots(low, high, max(min(size, len(distinct)), least))
    if ends_will_do:  # they are the period, so a value beyond them has its place within
        low, high = knots
        beyond = (distinct < low) | (distinct > high)
        distinct = np.union1d(
            knots, np.where(beyond, low + (distinct - low) % (high - low), distinct)
        )
    return spread_through(distinct, max(min(size, len(distinct)), least))


def _sums(plan: Plan, margins: list[Penalized], inputs: Floats) -> Floats:
    """Return the sums of the functions that are to be centred."""
    basis = Basis([margin.functions for margin in margins])
    if plan.recipe.function != "ti":
        return basis.sums(inputs)
    pairs = zip(basis.margins, basis.inputs_of(inputs), strict=True)
    return np.concatenate([margin.sums(own) for margin, own in pairs])


def _finished(plan: Plan, margins: list[Penalized], sums: Floats) -> Any:
    recipe = plan.recipe
    if recipe.function == "s":
        own = margins[0].centred(sums, recipe.bases[0] != "tp") if plan.centred else margins[0]
        functions, penalty = own.diagonal()
        basis, penalties = Basis([functions]), penalty[None]
    else:
        basis, penalties = _tensor(plan, margins, sums)
    penalties = penalties[np.logical_not(recipe.fixed)]
    flat = penalties.sum(axis=0) == 0
    if recipe.df is not None and not flat.sum() <= recipe.df <= len(flat):
        raise DataError(
            f"df must be from {flat.sum()} to {len(flat)}, as the smooth has "
            f"{counted(len(flat), 'column')}. More need a larger k, and as many distinct values."
        )
    if plan.select and len(penalties) and flat.any() and recipe.df is None:  # Marra and Wood (2011)
        penalties = np.vstack([penalties, flat])
    return frozen({**basis.state(), "penalties": penalties, "df": recipe.df})


def _tensor(plan: Plan, margins: list[Penalized], sums: Floats) -> tuple[Basis, Floats]:
    """Each penalty is one margin's roughness, summed over the values at the others' knots."""
    recipe, prepared = plan.recipe, margins
    if recipe.function == "ti":
        cuts = np.cumsum([len(margin.null) for margin in margins])[:-1]
        each = zip(margins, np.split(sums, cuts), strict=True)
        prepared = [margin.centred(own, by_rotation=True) for margin, own in each]
    prepared = [_by_values(*pair) for pair in zip(prepared, recipe.bases, strict=True)]
    functions, own = zip(*[margin.diagonal() for margin in prepared], strict=True)
    places = np.indices([len(each) for each in own]).reshape(len(own), -1)
    penalties = np.array([each[at] for each, at in zip(own, places, strict=True)])
    if recipe.function == "ti" or not plan.centred:
        return Basis(functions), penalties
    changes = [_change(old.functions, new) for old, new in zip(margins, functions, strict=True)]
    flat = penalties.sum(axis=0) == 0
    constant = int(flat.argmax())
    centred = without_constant(np.eye(len(flat)), sums @ reduce(np.kron, changes), constant)
    penalties, flat = np.delete(penalties, constant, axis=1), np.delete(flat, constant)
    centred[:, flat] = signed(orthonormal(centred[:, flat]))
    centred[:, ~flat] -= centred[:, flat] @ (centred[:, flat].T @ centred[:, ~flat])
    return Basis(functions, centred), penalties


def _by_values(margin: Penalized, basis: str) -> Penalized:
    """Make the coefficients the values at points along the range, as a cubic spline's are."""
    if basis in ("cr", "cc"):
        return margin
    low, high = margin.functions.knots[[0, -1]]
    inset = (high - low) * OVERHANG / (1 + 2 * OVERHANG) * (basis == "ps")
    values = margin.functions(np.linspace(low + inset, high - inset, len(margin.null))[None]).T
    return margin.on(np.asarray(np.linalg.inv(values), float), values)


def _change(old: Margin, new: Margin) -> Any:
    """Return the matrix that turns one basis of some splines into another."""
    assert isinstance(old, Spline)
    assert isinstance(new, Spline)
    before, after = (np.vstack([each.values, each.slopes]) for each in (old, new))
    return np.linalg.lstsq(before, after, rcond=None)[0]
