"""Where the rows of a design are: in memory, in partitions, or left behind by ``save``."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple, TypeVar

from regress.design.frame import Tally, model_frame
from regress.design.groups import with_known_groups
from regress.design.layout import Layout
from regress.design.rows import Rows, bind
from regress.design.spec import Request, Spec
from regress.errors import RegressError
from regress.linalg.arrays import Floats
from regress.linalg.blocks import Matrix
from regress.linalg.threads import over_rows
from regress.transforms.evaluate import Evaluator

T = TypeVar("T")
View = Callable[[Rows], Rows]


class Sample(ABC):
    """The rows of a design."""

    @property
    @abstractmethod
    def tally(self) -> Tally:
        """The counts of the rows."""

    @property
    def size(self) -> float:
        """Roughly how many rows there are, known without a pass over them."""
        return self.tally.rows

    @property
    @abstractmethod
    def data(self) -> Any:
        """The dataset from which the rows can be evaluated again."""

    def need_passes(self, purpose: str) -> None:
        """Refuse a `purpose` that reads the rows, if they are neither here nor in partitions."""
        return

    @property
    def in_memory(self) -> Rows | None:
        """The rows if they are in memory, for their labels: the values may have been edited."""
        return None

    @abstractmethod
    def rows(self, purpose: str) -> Rows:
        """Return all the rows at once, or say that `purpose` needs them in memory."""

    @abstractmethod
    def reduce(
        self,
        task: Callable[[Rows], T],
        merge: Callable[[T, T], T],
        also: Sequence[str] = (),
        threads: bool = True,
    ) -> T:
        """Run `task` on each part of the rows, which can read the columns `also`, and merge.

        Without `threads`, the rows are cut into no more parts than they come in.
        """

    def map(self, task: Callable[[Rows], Any], names: str | Sequence[str]) -> Any:
        """Join the labelled per-row results of `task`, which are called `names`."""
        return task(self.rows("a result for each row"))

    def labelled(
        self,
        task: Callable[[Rows], Floats],
        names: str | Sequence[str],
        weighted_only: bool = False,
    ) -> Any:
        """Return a result for each row, on the data's index. `weighted_only` drops zero weights."""
        return self.map(partial(_labelled, task, names, weighted_only), names)

    def checks_data_once(self) -> AbstractContextManager[object]:
        """Check for edits once, for all the passes that are made inside a ``with``."""
        return nullcontext()

    def through(self, view: View) -> "Sample":
        """Return the sample as a function of its rows shows it, such as with working weights."""
        return ViewedSample(self, view)


class InMemorySample(Sample):
    """Rows that this process holds."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    @property
    def tally(self) -> Tally:
        return self._rows.tally

    @property
    def size(self) -> float:
        return self._rows.n

    @property
    def data(self) -> Any:
        return self._rows.data

    @property
    def in_memory(self) -> Rows:
        return self._rows

    def rows(self, purpose: str) -> Rows:
        self._rows.data.check()
        return self._rows

    def reduce(
        self,
        task: Callable[[Rows], T],
        merge: Callable[[T, T], T],
        also: Sequence[str] = (),
        threads: bool = True,
    ) -> T:
        rows = self.rows("this")
        if not threads:
            return task(rows)
        for name in also:  # read once, not in each thread
            rows.data.column(name)
        return reduce(merge, over_rows(rows.n, rows.width, lambda at: task(rows.take(at))))

    def checks_data_once(self) -> AbstractContextManager[object]:
        self._rows.data.check()
        return self._rows.data.unchecked()


class AbsentSample(Sample):
    """The rows of a loaded model, of which only summaries were saved."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally

    @property
    def tally(self) -> Tally:
        return self._tally

    @property
    def data(self) -> Any:
        return self.rows("refitting")

    def need_passes(self, purpose: str) -> None:
        self.rows(purpose)

    def rows(self, purpose: str) -> Rows:
        raise RegressError(
            f"{purpose} needs the rows of the data, which a saved model does not hold. "
            "Fit it again with fit.update(data=...), or pickle a fit in memory to keep its rows."
        )

    def reduce(
        self,
        task: Callable[[Rows], T],
        merge: Callable[[T, T], T],
        also: Sequence[str] = (),
        threads: bool = True,
    ) -> T:
        return task(self.rows("this"))


class ViewedSample(Sample):
    """Another sample, seen through a function of its rows."""

    def __init__(self, base: Sample, view: View) -> None:
        self._base, self._view = base, view

    @property
    def tally(self) -> Tally:
        return self._base.tally

    @property
    def size(self) -> float:
        return self._base.size

    @property
    def data(self) -> Any:
        return self._base.data

    @property
    def in_memory(self) -> Rows | None:
        return self._base.in_memory and self._seen

    @cached_property
    def _seen(self) -> Rows:
        return self._view(self._base.rows("this"))

    def rows(self, purpose: str) -> Rows:
        self._base.rows(purpose)
        return self._seen

    def reduce(
        self,
        task: Callable[[Rows], T],
        merge: Callable[[T, T], T],
        also: Sequence[str] = (),
        threads: bool = True,
    ) -> T:
        if "_seen" in vars(self):
            return InMemorySample(self._seen).reduce(task, merge, also, threads)
        return self._base.reduce(partial(_through, self._view, task), merge, also, threads)

    def map(self, task: Callable[[Rows], Any], names: str | Sequence[str]) -> Any:
        return self._base.map(partial(_through, self._view, task), names)

    def checks_data_once(self) -> AbstractContextManager[object]:
        return self._base.checks_data_once()


class MatrixSource(NamedTuple):
    """A sample seen as the solver sees it: blocks of one layout's matrix."""

    layout: Layout
    sample: Sample

    def reduce(self, task: Callable[[Matrix], T], merge: Callable[[T, T], T]) -> T:
        """Run `task` on the matrix of each part of the rows, and merge the results."""
        return self.sample.reduce(partial(_on_matrix, task, self.layout), merge)


def replay(spec: Spec, request: Request, evaluator: Evaluator, quiet: bool = False) -> Rows:
    """Evaluate a dataset with a spec that is already learned."""
    known = None
    if request.unseen == "nan":
        known = {
            key: spec.variables[key].levels for key in request.variables if key in spec.factors
        }
    frame = model_frame(request, evaluator, quiet or bool(known), known)
    if request.grouped is not None:
        quiet = quiet or known is not None
        frame = with_known_groups(request, spec.groupings, frame, evaluator.role, quiet)
    return bind(spec, request, frame, evaluator.role != "new")


def _labelled(
    task: Callable[[Rows], Floats], names: str | Sequence[str], weighted_only: bool, rows: Rows
) -> Any:
    return rows.labelled(rows.each(task), names, weighted_only)


def _through(view: View, task: Callable[[Rows], T], rows: Rows) -> T:
    return task(view(rows))


def _on_matrix(task: Callable[[Matrix], T], layout: Layout, rows: Rows) -> T:
    return task(rows.matrix(layout))
