"""The request for a design, and the spec that the training rows make of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from regress.design.contrasts import Contrast
from regress.design.layout import Layout, Variable, lay_out
from regress.design.memory import Memory
from regress.formula.syntax import Node
from regress.formula.terms import Terms
from regress.linalg.arrays import Floats, Ints
from regress.linalg.solution import DOUBLE_ROUNDING, SINGLE_ROUNDING

NA_ACTIONS = ("omit", "exclude", "fail")

# Vectors passed as options become columns of the table under these names.
WEIGHTS, SUBSET = "(weights)", "(subset)"


@dataclass(frozen=True)
class Request:
    """A formula and the options that choose its rows and its coding."""

    terms: Terms
    instruments: Terms | None = None
    weights: Node | None = None
    subset: Node | None = None
    positions: Ints | None = None  # a subset given as row numbers
    companions: tuple[Node, ...] = ()  # other variables whose missing values drop rows too
    na_action: str = "omit"
    contrasts: Mapping[str, Contrast] = field(default_factory=dict)  # by variable key
    hierarchy: str = "add"
    method: str = "auto"

    @property
    def variables(self) -> dict[str, Node]:
        """The variables that stand in some term."""
        if self.instruments is None:
            return self.terms.variables
        return self.terms.variables | self.instruments.variables

    @property
    def formula(self) -> str:
        """The formula, with "." written out."""
        return self.terms.text + (f" | {self.instruments.right.label}" if self.instruments else "")

    def framed(self) -> list[Node]:
        """Return every expression whose missing values drop a row: R's model frame."""
        terms = self.terms
        nodes = [terms.response, *self.variables.values(), *terms.offsets, *terms.unused]
        nodes += self.instruments.unused if self.instruments else ()
        return list({n.key: n for n in (*nodes, *self.companions, self.weights) if n}.values())

    def expressions(self) -> list[Node]:
        """Return everything that a fit evaluates."""
        return [*self.framed(), self.subset] if self.subset else self.framed()

    def for_prediction(self, weights: Node | None = None) -> "Request":
        """Return the request for new rows, which need no response and are all kept."""
        return Request(
            replace(self.terms, response=None, unused=()), weights=weights, na_action="exclude"
        )


@dataclass(frozen=True)
class Spec:
    """All that is needed to turn any rows into the same columns. It holds no rows itself."""

    request: Request
    memory: Memory
    variables: dict[str, Variable]

    @property
    def terms(self) -> Terms:
        """The formula, with any missing margins added."""
        return self.request.terms

    @cached_property
    def layout(self) -> Layout:
        """The columns of the model matrix."""
        return lay_out(self.terms, self.variables)

    @cached_property
    def prediction_request(self) -> Request:
        """The request for new rows without weights."""
        return self.request.for_prediction()

    @property
    def factors(self) -> set[str]:
        """The keys of the variables that are factors."""
        return {key for key, variable in self.variables.items() if variable.contrast}

    def rounding(self, layout: Layout) -> Floats:
        """Return the relative rounding error of each column of [X, y]."""
        rounding = np.full(len(layout.names) + 1, DOUBLE_ROUNDING)
        if single := {key for key, variable in self.variables.items() if variable.single}:
            for term in layout.terms:
                if not single.isdisjoint(term.term):
                    rounding[term.start : term.stop] = SINGLE_ROUNDING
        return rounding
