"""The effects of a fit's absorbed factors."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.design.frame import Tally
from regress.design.groups import in_order, shown_levels
from regress.design.spec import Spec
from regress.estimators.estimability import Estimability, estimability_of
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats
from regress.linalg.connections import Connections
from regress.linalg.solution import Solution
from regress.linalg.sweep import Sweep


class Absorbed(NamedTuple):
    """A row's linear predictor is ``(X - shift) b``, the last shift, and its levels' effects."""

    shift: Floats
    level_effects: Sequence[Floats]  # for each factor
    between: float  # the squares of the response, about its mean, that the factors explain
    connections: Connections
    probes: Sequence[Floats] = ()  # the levels' part of the dependence among aliased columns

    @classmethod
    def of(cls, sweep: Sweep, solution: Solution, tally: Tally) -> "Absorbed":
        """Return the effects that go with a solution for the swept columns."""
        residual, probes = solution.residual_vector(), []
        if solution.rank < solution.width:
            probe = estimability_of(solution, tally).probes[:, 0]
            probes = [-np.dot(probe, each) for each in sweep.level_effects]
        effects = [np.dot(residual, each) for each in sweep.level_effects]
        return cls(sweep.shift, effects, sweep.between, sweep.connections, probes)

    def estimability(self, solution: Solution, tally: Tally) -> Estimability:
        """Return the probe of dependent columns, and of levels that no rows connect."""
        none = [np.zeros_like(each) for each in self.level_effects]
        parts = zip(self.probes or none, self.connections.probe() or none, strict=True)
        return estimability_of(solution, tally)._replace(by_level=[(a + b)[None] for a, b in parts])

    def by_label(
        self, spec: Spec, solution: Solution, estimability: Estimability | None
    ) -> dict[str, pd.Series]:
        """Return the effects to add to X b, on their levels in order; then any slopes."""
        levels = [shown_levels(spec, f) for f in range(len(spec.groupings))]
        orders = [in_order(each) for each in levels]

        def anchored(effects: Sequence[Floats], vector: Floats) -> list[Floats]:
            plain = [
                spec.slopes[f].plain(each) if f in spec.slopes else each[None]
                for f, each in enumerate(effects)
            ]
            first, *others = (each[0] for each in plain)
            intercepts = self.connections.anchored([first - self.shift @ vector, *others], orders)
            return [np.append(a, b[1:]) for a, b in zip(intercepts, plain, strict=True)]

        effects = anchored(self.level_effects, -solution.residual_vector())
        if estimability is not None and len(probes := estimability.probes.T) > 1:  # it is separated
            moves = [
                anchored([each[k] for each in estimability.by_level], probes[k]) for k in (1, 2)
            ]
            for values, *own in zip(effects, *moves, strict=True):
                values += estimability.estimability_codes(np.column_stack([0 * values, *own]))
        found = {}
        for f, ((label, _, size), order) in enumerate(zip(spec.groupings, orders, strict=True)):
            names, values = [label], effects[f].reshape(-1, size)
            if f in spec.slopes:
                names += [f"{label}[[{name}]]" for name in spec.slope_columns[f].names]
                values[1:][~spec.slopes[f].shown] = np.nan
            at = order[~levels[f][order].duplicated()]  # a resample has copies of some levels
            for name, row in zip(names, values, strict=True):
                found[name] = pd.Series(row[at], levels[f][at], name=name)
        return found

    def state(self) -> dict[str, Any]:
        """Return the same under a file's keys."""
        connections = self.connections
        return {
            "shift": self.shift,
            "effects": self.level_effects,
            "between": self.between,
            "probes": self.probes,
            "rank": connections.rank,
            "sets": [{"factors": pair, "labels": each} for pair, each in connections.sets.items()],
            "hidden": connections.hidden,
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any], spec: Spec) -> "Absorbed":
        """Undo `state`."""
        sets: Any = {
            each["factors"]: tuple(labels.astype(np.intp) for labels in each["labels"])
            for each in state["sets"]
        }
        if tuple(map(len, state["effects"])) != spec.layout.absorbs:
            raise ValueError("the effects are not those of the absorbed levels")
        sizes, sloped = spec.absorption.sizes, bool(spec.slopes)
        connections = Connections(sizes, state["rank"], FrozenDict(sets), state["hidden"], sloped)
        return cls(state["shift"], state["effects"], state["between"], connections, state["probes"])
