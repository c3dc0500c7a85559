"""What every table that is computed from a model's rows has."""

from abc import abstractmethod
from collections.abc import Sequence

from regress.design.build import Design
from regress.report.printout import Tabular
from regress.report.sections import Section, as_text


class Result(Tabular):
    """A table that ends by counting the rows that were dropped, however it is shown."""

    def __init__(self, design: Design) -> None:
        self._dropped_notes = design.dropped_notes  # and not the design, which holds the rows

    @property
    def _dropped(self) -> list[str]:
        return self._dropped_notes

    @abstractmethod
    def _body(self) -> Sequence[Section]:
        """Return the printout, less that count."""

    def _terminal_body(self) -> Sequence[Section]:
        """Return the same for plain text."""
        return self._body()

    def _sections(self) -> Sequence[Section]:
        return [*self._body(), *self._dropped]

    def __repr__(self) -> str:
        return as_text([*self._terminal_body(), *self._dropped])
