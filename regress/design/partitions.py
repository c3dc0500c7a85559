"""A Dask frame as a sample. Each partition goes through the same code as a frame in memory."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import pandas as pd

from regress.design.evaluate import Evaluator, Role, Unlearned
from regress.design.frame import Tally, model_frame
from regress.design.memory import Memory, columns_read
from regress.design.readers import as_table
from regress.design.rows import Rows
from regress.design.sample import replay
from regress.design.scheduling import fold_partitions
from regress.design.spec import Request, Spec
from regress.design.statistics import Statistic
from regress.design.survey import Survey, learn_spec, refuse_no_rows, survey
from regress.design.table import no_such_column
from regress.errors import DataError, RegressError, counted, warn

T = TypeVar("T")
_Pending = dict[str, tuple[Statistic, Any]]

_LARGE = 1_000_000  # partitioned data are solved as large, so that no pass is spent on polish


class Partitions:
    """A snapshot of a Dask frame, which stands in for a table."""

    def __init__(self, frame: Any, attached: Sequence[str] = ()) -> None:
        self.frame, self.attached = frame.copy(), list(attached)
        self._labels = {str(label): label for label in frame.columns}
        self.names = [str(label) for label in frame.columns if label not in attached]
        self.known = dict.fromkeys(self.names, 0)

    def copy(self) -> "Partitions":
        """Return a snapshot to which vectors can be attached without changing this one."""
        return Partitions(self.frame, self.attached)

    def attach(self, name: str, vector: object) -> None:
        """Add a Dask Series that was passed as an option."""
        if not (is_partitioned(vector) and getattr(vector, "ndim", 0) == 1):
            raise DataError(f"with Dask, {name[1:-1]} must be an expression or a Dask Series.")
        self.frame, self._labels[name] = self.frame.assign(**{name: vector}), name
        self.attached = list({*self.attached, name})

    def only(self, names: Iterable[str]) -> Any:
        """Return the frame with no other columns, so that they are never read."""
        wanted = list(dict.fromkeys(names))
        if absent := [name for name in wanted if name not in self._labels]:
            raise DataError(no_such_column(absent[0], self.names))
        return self.frame[[self._labels[name] for name in wanted or self.names[:1]]]


def is_partitioned(data: object) -> bool:
    """Say whether this is a Dask frame or Series, without importing Dask."""
    return hasattr(type(data), "map_partitions")


@dataclass
class Partitioned:
    """Rows that are evaluated afresh, where they lie, in each pass."""

    spec: Spec
    request: Request
    data: Partitions
    role: Role = "partition"
    counts: Tally | None = field(default=None, repr=False)  # known after the first pass

    @property
    def size(self) -> float:
        return max(self.counts.rows if self.counts else 0, _LARGE)

    @property
    def tally(self) -> Tally:
        if self.counts is None:
            self.fold(id, max)
        assert self.counts is not None
        return self.counts

    def rows(self, purpose: str) -> Rows:
        raise RegressError(
            f"{purpose} needs the data in memory, and these are a Dask frame. "
            "Fit on data.compute(), or on a sample such as data.sample(frac=0.01).compute()."
        )

    def fold(
        self, task: Callable[[Rows], T], merge: Callable[[T, T], T], also: Sequence[str] = ()
    ) -> T:
        tallied = partial(_on_rows, self.spec, self.request, self.role, partial(_with_tally, task))
        tally, result = fold_partitions(
            self._frame(also), tallied, partial(_merge_with_tally, merge)
        )
        if self.counts is None:
            self.counts = _checked(tally, self.spec.memory)
        return result

    def map(self, task: Callable[[Rows], Any], names: str | Sequence[str]) -> Any:
        frame = self._frame()
        index = frame._meta.index
        meta = (
            pd.Series([], index, float, names)
            if isinstance(names, str)
            else pd.DataFrame(index=index, columns=names, dtype=float)
        )
        return frame.map_partitions(
            partial(_on_rows, self.spec, self.request, self.role, task),
            meta=meta,
            enforce_metadata=False,
        )

    def _frame(self, also: Sequence[str] = ()) -> Any:
        read = columns_read(self.request.expressions(), self.spec.memory)
        return self.data.only([*read, *also])


def learn_from_partitions(
    request: Request, data: Partitions, memory: Memory
) -> tuple[Spec, Partitioned]:
    """Learn a spec in a pass for each layer of transforms, and one for the levels of factors."""
    frame, task = data.only(memory.columns), partial(_survey, request, memory)
    # Without labels or a user's function, the types alone may say all that is left to learn.
    typed = not memory.functions and all(dtype.kind in "fiubM" for dtype in frame.dtypes)
    counts = None
    while not (typed and isinstance(seen := task(frame._meta), Survey) and not seen.levels):
        if isinstance(seen := fold_partitions(frame, task, _merge_surveys), Survey):
            counts = _checked(seen.tally, memory)
            break
        memory.state |= {key: how.finish(summary) for key, (how, summary) in seen.items()}
    spec = learn_spec(request, memory, seen)
    return spec, Partitioned(spec, spec.request, data, counts=counts)


def _survey(request: Request, memory: Memory, part: pd.DataFrame) -> Survey | _Pending:
    evaluator = Evaluator(as_table(part), memory, "partition")
    try:
        return survey(request, model_frame(request, evaluator, quiet=True), memory)
    except Unlearned:
        return evaluator.pending


def _merge_surveys(first: Any, second: Any) -> Survey | _Pending:
    if isinstance(first, Survey):
        return first.merge(second)
    return {key: (how, how.merge(summary, second[key][1])) for key, (how, summary) in first.items()}


def _checked(tally: Tally, memory: Memory) -> Tally:
    """Raise and warn here, of what the partitions could not tell alone."""
    refuse_no_rows(tally)
    for label, count in tally.missing.items():
        if label not in memory.columns:
            warn(f"{label} is undefined in {counted(count, 'row')}, dropped.")
    return tally


def _on_rows(
    spec: Spec, request: Request, role: Role, task: Callable[[Rows], T], part: pd.DataFrame
) -> T:
    return task(replay(spec, request, Evaluator(as_table(part), spec.memory, role), quiet=True))


def _with_tally(task: Callable[[Rows], T], rows: Rows) -> tuple[Tally, T]:
    return rows.frame.tally, task(rows)


def _merge_with_tally(
    merge: Callable[[T, T], T], first: tuple[Tally, T], second: tuple[Tally, T]
) -> tuple[Tally, T]:
    return first[0].merge(second[0]), merge(first[1], second[1])
