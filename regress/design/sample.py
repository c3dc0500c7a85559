"""Where the rows of a design are: in memory, in partitions, or left behind by ``save``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple, Protocol, TypeVar

from regress.design.evaluate import Evaluator
from regress.design.frame import Tally, model_frame
from regress.design.layout import Layout
from regress.design.matrix import ModelMatrix
from regress.design.rows import Rows, bind
from regress.design.spec import Request, Spec
from regress.design.table import Table
from regress.errors import RegressError
from regress.linalg.blocks import Matrix
from regress.linalg.threads import over_rows

T = TypeVar("T")


class Sample(Protocol):
    """The rows of a design."""

    @property
    def data(self) -> Any:
        """The snapshot from which the rows can be evaluated again."""

    @property
    def size(self) -> float:
        """Roughly how many rows there are, known without a pass over them."""

    @property
    def tally(self) -> Tally:
        """The counts of the rows."""

    def rows(self, purpose: str) -> Rows:
        """Return all the rows at once, or say that `purpose` needs them in memory."""

    def fold(
        self, task: Callable[[Rows], T], merge: Callable[[T, T], T], also: Sequence[str] = ()
    ) -> T:
        """Run `task` on each part of the rows, which can read the columns `also`, and merge."""

    def map(self, task: Callable[[Rows], Any], names: str | Sequence[str]) -> Any:
        """Join the labelled per-row results of `task`, which are called `names`."""


@dataclass(frozen=True)
class InMemory:
    """Rows that this process holds."""

    held: Rows

    @property
    def data(self) -> Table:
        return self.held.frame.table

    @property
    def size(self) -> float:
        return self.held.n

    @property
    def tally(self) -> Tally:
        return self.held.frame.tally

    def rows(self, purpose: str) -> Rows:
        return self.held

    def fold(
        self, task: Callable[[Rows], T], merge: Callable[[T, T], T], also: Sequence[str] = ()
    ) -> T:
        rows = self.held
        return reduce(merge, over_rows(rows.n, rows.width, lambda at: task(rows.take(at))))

    def map(self, task: Callable[[Rows], Any], names: str | Sequence[str]) -> Any:
        return task(self.held)


class ResidualSummary(NamedTuple):
    """The residuals as a summary shows them."""

    names: Sequence[str]
    values: Sequence[float]
    weighted: bool
    approximate: bool


@dataclass(frozen=True)
class LeftBehind:
    """The rows of a loaded model, of which only summaries were saved."""

    tally: Tally
    residuals: ResidualSummary

    @property
    def data(self) -> Any:
        return self.rows("refitting")

    @property
    def size(self) -> float:
        return self.tally.rows

    def rows(self, purpose: str) -> Rows:
        raise RegressError(
            f"{purpose} needs the rows of the data, which a saved model does not hold. "
            "Fit it again with fit.update(data=...), or pickle the model to keep its rows."
        )

    def fold(
        self, task: Callable[[Rows], T], merge: Callable[[T, T], T], also: Sequence[str] = ()
    ) -> T:
        return task(self.rows("this"))

    def map(self, task: Callable[[Rows], Any], names: str | Sequence[str]) -> Any:
        return task(self.rows("a result for each row"))


class MatrixSource(NamedTuple):
    """A sample seen as the solver sees it: blocks of one layout's matrix."""

    layout: Layout
    sample: Sample

    def fold(self, task: Callable[[Matrix], T], merge: Callable[[T, T], T]) -> T:
        """Run `task` on the matrix of each part of the rows, and merge the results."""
        return self.sample.fold(partial(_on_matrix, task, self.layout), merge)


def replay(spec: Spec, request: Request, evaluator: Evaluator, quiet: bool = False) -> Rows:
    """Evaluate a table with a spec that is already learned."""
    return bind(spec, request, model_frame(request, evaluator, quiet))


def _on_matrix(task: Callable[[Matrix], T], layout: Layout, rows: Rows) -> T:
    return task(ModelMatrix.of(layout, rows))
