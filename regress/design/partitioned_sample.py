"""A Dask frame as a sample. Each partition goes through the same code as a frame in memory."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from regress.data.checksums import Checksums, changed, checksums
from regress.data.dataset import Dataset
from regress.data.partitioned_dataset import PartitionedDataset
from regress.design.dropped_rows import check_rows
from regress.design.frame import Tally, is_expected_gap, model_frame
from regress.design.groups import groups_in, with_known_groups
from regress.design.learning import Description, describe, learn_spec
from regress.design.pruning import pruned
from regress.design.rows import Rows
from regress.design.sample import AbsentSample, Sample, replay
from regress.design.slopes import with_slopes
from regress.design.spec import Absorption, Request, Spec
from regress.errors import RegressError, counted, warn
from regress.transforms.bindings import Bindings, columns_read
from regress.transforms.evaluate import Evaluator, Role, Unlearned

T = TypeVar("T")

_LARGE = 1_000_000  # partitioned data are solved as large, so that no pass is spent on polish
_WIDE = 2000  # with this many columns, a pass to count the rows costs less than a wrong guess


class _Pass(NamedTuple):
    """What some partitions send back."""

    result: Any
    tally: Tally
    checksums: Checksums
    marks: frozenset[int]  # a checksum of each partition


class PartitionedSample(Sample):
    """Rows that are evaluated afresh, where they lie, in each pass."""

    def __init__(
        self,
        spec: Spec,
        request: Request,
        data: PartitionedDataset,
        role: Role = "partition",
        tally: Tally | None = None,
    ) -> None:
        self._replay = _Replay(spec, request, role)
        self._data, self._tally = data, tally
        self._marks: frozenset[int] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return AbsentSample, (self.tally,)  # a Dask graph can hold any of the data's columns

    @property
    def tally(self) -> Tally:
        if self._tally is None:
            self.reduce(id, max)
        assert self._tally is not None
        return self._tally

    @property
    def size(self) -> float:
        width = len(self._replay.spec.layout.names)
        if width > _WIDE and self.tally.rows < width:
            return self.tally.rows
        return max(self._tally.rows if self._tally else 0, _LARGE)

    @property
    def data(self) -> PartitionedDataset:
        return self._data

    def rows(self, purpose: str) -> Rows:
        raise RegressError(
            f"{purpose} needs the data in memory, and these are a Dask frame. "
            "Fit on data.compute(), or on a sample such as data.sample(frac=0.01).compute()."
        )

    def reduce(
        self,
        task: Callable[[Rows], T],
        merge: Callable[[T, T], T],
        also: Sequence[str] = (),
        threads: bool = True,
    ) -> T:
        task_on_part = partial(self._replay.reduce, task, also)
        columns = [*self._replay.columns, *also]
        found = self._data.reduce(columns, task_on_part, partial(_merge_passes, merge))
        self._data.verify(found.checksums)
        if not also:  # other columns can make Dask cut the files in other places
            self._marks = found.marks
        if self._tally is None:
            self._tally = _checked(found.tally, self._replay.request)
        return found.result

    def map(self, task: Callable[[Rows], Any], names: str | Sequence[str]) -> Any:
        return self._data.map(
            self._replay.columns, partial(self._replay.map, task, self._marks), names
        )


class _Replay(NamedTuple):
    """What a worker needs to turn a partition into rows."""

    spec: Spec
    request: Request
    role: Role

    @property
    def columns(self) -> list[str]:
        return columns_read(self.request.expressions, self.spec.bindings)

    def reduce(self, task: Callable[[Rows], T], also: Sequence[str], part: Dataset) -> _Pass:
        rows = self._rows(part)
        sums = self._checksums(rows, also)
        return _Pass(task(rows), rows.tally, sums, frozenset([sums.total()]))

    def map(self, task: Callable[[Rows], T], marks: frozenset[int] | None, part: Dataset) -> T:
        rows = self._rows(part)
        if marks is not None and self._checksums(rows, ()).total() not in marks:
            raise changed("a partition")
        return task(rows)

    def _rows(self, part: Dataset) -> Rows:
        evaluator = Evaluator(part, self.spec.bindings, self.role)
        return replay(self.spec, self.request, evaluator, quiet=True)

    def _checksums(self, rows: Rows, also: Sequence[str]) -> Checksums:
        # An attached vector has the same name in a refit, but may be another.
        names = [name for name in (*self.columns, *also) if not name.startswith("(")]
        return checksums({name: rows.data.column(name) for name in names})


def learn_from_partitions(
    request: Request, data: PartitionedDataset, bindings: Bindings
) -> tuple[Spec, PartitionedSample]:
    """Learn a spec in a pass for each layer of transforms, and one for the levels of factors."""
    names, tally = list(bindings.columns), None
    empty = None if bindings.functions or request.grouped else data.empty(names)
    while True:
        task = partial(_describe, request, bindings, None)
        if empty and isinstance(seen := task(empty), Description) and not seen.levels:
            break  # the types alone say all that is left
        if isinstance(seen := data.reduce(names, task, _merge_descriptions), Description):
            tally = _checked(seen.tally, request)
            break
        state = {key: statistic.finish(summary) for key, (statistic, summary) in seen.items()}
        bindings = bindings.adding(state=state)
    spec = learn_spec(request, bindings, seen)
    sample = PartitionedSample(spec, request, data, tally=tally)
    if request.absorbed is not None and (left := pruned(spec, sample)) is not None:
        task = partial(_describe, request, bindings, left[0])
        seen = data.reduce(names, task, _merge_descriptions)
        spec = learn_spec(request, bindings, seen, left[0])
        sample = PartitionedSample(spec, request, data, tally=seen.tally)
    if spec.slope_columns:
        spec = with_slopes(spec, sample)
        sample = PartitionedSample(spec, request, data, tally=seen.tally)
    return spec, sample


def _describe(
    request: Request, bindings: Bindings, absorption: Absorption | None, part: Dataset
) -> Any:
    """Return the description of a partition, or else the summaries that must be merged first."""
    evaluator = Evaluator(part, bindings, "partition")
    try:
        frame = model_frame(request, evaluator, quiet=True)
    except Unlearned:
        return evaluator.pending
    if absorption is None:
        return describe(request, frame, evaluator, groups_in(request, frame))
    frame = with_known_groups(request, absorption.groupings, frame, "partition", True)
    return describe(request, frame, evaluator)


def _merge_descriptions(first: Any, second: Any) -> Any:
    if isinstance(first, Description):
        return first.merge(second)
    return {key: (how, how.merge(summary, second[key][1])) for key, (how, summary) in first.items()}


def _merge_passes(merge: Callable[[T, T], T], first: _Pass, second: _Pass) -> _Pass:
    sums = first.checksums.copy()
    sums.update(second.checksums)
    result, tally = merge(first.result, second.result), first.tally.merge(second.tally)
    return _Pass(result, tally, sums, first.marks | second.marks)


def _checked(tally: Tally, request: Request) -> Tally:
    """Raise and warn here, of what the partitions could not tell alone."""
    check_rows(tally, request)
    for node in request.expressions:
        count = tally.missing.get(node.label)
        if count and node.kind != "name" and not is_expected_gap(node):
            warn(f"{node.label} is undefined in {counted(count, 'row')}, dropped.")
    return tally
