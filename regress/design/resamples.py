"""Designs of some of a design's rows, as folds and the bootstrap take them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from regress.data.column import distinct_of
from regress.design.build import Design
from regress.design.cohorts import CELL_SIZES
from regress.design.frame import Tally, count_weights
from regress.design.rows import Rows
from regress.design.sample import InMemorySample
from regress.design.spec import Absorption, Grouping, Request, Spec
from regress.frozen import FrozenDict
from regress.linalg.arrays import Ints
from regress.transforms.bindings import Bindings


def for_complete_rows(request: Request) -> Request:
    """Drop all that only chose the rows, such as the c of ". - c", which a fit may not keep."""
    terms = replace(request.terms, unused=())
    instruments = request.instruments and replace(request.instruments, unused=())
    return replace(
        request,
        terms=terms,
        instruments=instruments,
        subset=None,
        positions=None,
        extra_na_variables=(),
    )


def resample(design: Design, counts: Ints, units: Collection[int] = ()) -> Design:
    """Return the same columns for data that hold each row so many times.

    Absorbed levels that were not drawn are gone. In the factors `units`, each copy of a level is a
    level of its own, under the same label. That changes no estimate, but costs degrees of freedom.
    """
    spec, whole = design.spec, design.sample.rows("the bootstrap")
    rows = whole.take(np.repeat(np.arange(whole.n), counts))
    data = whole.data.take(rows.positions, list(dict.fromkeys([*rows.data.names, *rows.data.used])))
    data.names, data.used = list(dict.fromkeys(whole.data.names)), whole.data.used
    tally = Tally(rows.n, *count_weights(rows.weights, rows.n), 0, {})
    rows = replace(rows, data=data, at=slice(0, rows.n), tally=tally, selected=None, places=None)
    spec = replace(spec, request=for_complete_rows(spec.request), bindings=_recounted(spec, rows))
    if groupings := spec.absorption.groupings:
        copies = np.arange(rows.n) - np.repeat(np.cumsum(counts) - counts, counts)
        most = int(counts.max())
        codes = (
            own.astype(np.intp) * most + copies * (f in units) for f, own in enumerate(rows.groups)
        )
        rows.groups, found = zip(*map(distinct_of, codes), strict=True)
        drawn = [each // most for each in found]
        pairs = zip(groupings, drawn, strict=True)
        left = (Grouping(each.label, each.levels[at], len(at)) for each, at in pairs)
        slopes = FrozenDict({f: basis.take(drawn[f]) for f, basis in spec.slopes.items()})
        spec = replace(spec, absorption=Absorption(tuple(left)), slopes=slopes)
    return Design(spec, InMemorySample(rows))


def _recounted(spec: Spec, rows: Rows) -> Bindings:
    """The cells of ``sunab()`` are averaged by their sizes, which are those of the rows drawn."""
    sizes = {
        (CELL_SIZES, key): tuple(
            np.bincount(rows.values[key], rows.weights, len(variable.levels)).astype(float).tolist()
        )
        for key, variable in spec.variables.items()
        if (CELL_SIZES, key) in spec.bindings.state
    }
    return spec.bindings.adding(state=sizes)
