"""The combinations of some axes that can occur, and the share of each in an average."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from regress.data.column import cells_of
from regress.design.nesting import Nest, ancestors, relatives
from regress.design.predictors import factor_levels
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.linalg.arrays import Bools, Floats, Ints
from regress.margins.axes import Axis, default_axis, factor_name
from regress.margins.evaluation import variable_on

_MOST_NUMBERS = 20_000_000


def refuse_too_many(cells: int, width: int, cure: str = "Choose fewer with at=.") -> None:
    """Refuse a grid of so many cells, each of which takes `width` numbers."""
    if cells * width > _MOST_NUMBERS:
        raise RegressError(f"{cells:,} combinations are too many. {cure}")


class Nesting(NamedTuple):
    """The nests of a fit, and the names under which they know the axes."""

    fit: Fit
    nests: Sequence[Nest]
    levels: dict[str, Sequence[str]]  # of each factor that is in some nest
    keys: dict[str, str]  # of each column that one factor alone reads

    @classmethod
    def of(cls, fit: Fit, nested: bool = True) -> "Nesting":
        """Return the nests of a fit, or none."""
        if not (nested and fit.nests and fit.typical):
            return cls(fit, (), {}, {})
        levels = factor_levels(fit.spec, fit.typical)
        nests = [nest for nest in fit.nests if levels.keys() >= set(nest.factors)]
        keys = {names[0]: key for key, names in fit.spec.reads.own_factors.items() if key in levels}
        return cls(fit, nests, {f: levels[f] for nest in nests for f in nest.factors}, keys)

    def factor(self, axis: Axis) -> str:
        """Return the name that the nests have for an axis."""
        return axis.key or self.keys.get(axis.name, axis.name)

    def axis(self, factor: str, chosen: dict[str, Axis]) -> Axis:
        """Return the levels of one of the nests' factors, unless ``at=`` has `chosen` some."""
        own = factor in self.keys.values()
        name = factor_name(self.fit, factor) if own else factor
        if name in chosen:
            return chosen[name]
        if own:
            return Axis(name, self.fit.spec.variables[factor].names, key=factor)
        return default_axis(self.fit, name)

    def relatives(self, axes: Iterable[Axis]) -> list[str]:
        """Return the factors that nests join to some axes, those included, the outermost first."""
        found = relatives(self.nests, {*map(self.factor, axes)} & self.levels.keys())
        return sorted(found, key=lambda name: (len(ancestors(self.nests, {name})), name))

    def strict(self) -> "Nesting":
        """Keep the nests in which a level of the inner factor tells those of the outer ones."""
        nests = [n for n in self.nests if len(np.unique(n.cells[0])) == n.cells.shape[1]]
        return self._replace(nests=nests)

    def outer(self, axes: Iterable[Axis]) -> list[str]:
        """Return the other factors in which some axes are nested."""
        own = set(map(self.factor, axes))
        return sorted(ancestors(self.nests, own) - own)

    def crossed(self, axes: Sequence[Axis]) -> list[Ints]:
        """Return the places on each axis of the combinations that occur, the last axis fastest."""
        places: list[Ints] = []
        codes: dict[str, tuple[int, Ints]] = {}
        for i, axis in enumerate(axes):
            n = len(places[0]) if places else 1
            refuse_too_many(n * axis.size, 2)
            places = [*(at.repeat(axis.size) for at in places), np.tile(np.arange(axis.size), n)]
            factor = self.factor(axis)
            if factor not in self.levels or (own := self._codes(axis)).min() < 0:
                continue  # a value between two levels is in no nest
            codes[factor] = i, own
            for nest in self.nests:
                if factor in nest.factors and codes.keys() >= set(nest.factors):
                    found = [each[places[j]] for j, each in map(codes.__getitem__, nest.factors)]
                    occurs = _among(found, nest.cells)
                    places = [at[occurs] for at in places]
        if places and not len(places[0]):
            raise RegressError(
                "these factors are nested, and no row has the levels that at= gives."
            )
        return places

    def _codes(self, axis: Axis) -> Ints:
        if axis.column is None:
            return np.arange(axis.size)
        column, spec = axis.column, self.fit.spec
        if axis.name in self.keys:
            node = spec.terms.variables[self.keys[axis.name]]
            column = variable_on(node, spec.bindings, {axis.name: column}, axis.size)
        return column.as_factor().recoded(self.levels[self.factor(axis)])


def equal_shares(cells: Ints, places: Sequence[Ints]) -> Floats:
    """Share each of the `cells` equally among the levels of one axis, then of the next, and so on.

    With two drugs in one route and one in the other, the drugs get 1/4, 1/4 and 1/2.
    """
    shares, groups = np.ones(len(cells)), cells
    for at in places:
        parts, count = cells_of([groups, at])
        owners = np.empty(count, np.intp)
        owners[parts] = groups
        shares, groups = shares / np.bincount(owners)[groups], parts
    return shares


def _among(codes: Sequence[Ints], cells: Ints) -> Bools:
    joint = cells_of([np.append(*pair) for pair in zip(cells, codes, strict=True)])[0]
    return np.isin(joint[cells.shape[1] :], joint[: cells.shape[1]])
