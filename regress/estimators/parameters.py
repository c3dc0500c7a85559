"""What each coefficient of a fit is: its name, its term and its equation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.linalg.arrays import Floats, Ints


class Parameters(NamedTuple):
    """Each parameter multiplies one column of a layout, in one of some linear predictors.

    Most models have one such *equation*, with a parameter for each column. Any offset is in the
    first.
    """

    layout: Layout
    names: Sequence[str]
    columns: Ints | None = None  # of each parameter; None if they are the layout's, in order
    equations: Ints | None = None

    @classmethod
    def of(cls, layout: Layout) -> "Parameters":
        """Return a parameter for each column."""
        return cls(layout, layout.names)

    @classmethod
    def repeated(cls, layout: Layout, labels: Sequence[str]) -> "Parameters":
        """Return all the columns in each of some equations, named as in ``label:column``."""
        names = tuple(f"{label}:{name}" for label in labels for name in layout.names)
        equations, columns = np.divmod(np.arange(len(names)), len(layout.names))
        return cls(layout, names, columns, equations)

    @property
    def count_of_equations(self) -> int:
        """The number of linear predictors."""
        return 1 if self.equations is None else int(self.equations.max(initial=0)) + 1

    def of_columns(self, columns: Ints) -> Ints:
        """Return the positions of the parameters of some columns, such as a term's."""
        return columns if self.columns is None else np.flatnonzero(np.isin(self.columns, columns))

    def by_column(self, values: Floats) -> Floats:
        """Turn a row for each parameter, and one more, into one for each column of [X, y].

        With several equations, those become the second axis.
        """
        if self.columns is None:
            return values
        placed = np.zeros((len(self.layout.names) + 1, self.count_of_equations, *values.shape[1:]))
        placed[self.columns, self.equations] = values[:-1]
        return placed

    def weights(self, by_equation: Floats) -> Floats:
        """Turn weights for each equation and column, the offset last, into those of parameters."""
        if self.columns is None:
            return by_equation[..., 0, :]
        own = by_equation[..., self.equations, self.columns]
        return np.concatenate([own, by_equation[..., 0, -1:]], axis=-1)
