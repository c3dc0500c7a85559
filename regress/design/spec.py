"""The request for a design, and the spec that the training rows make of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from regress.data.contrasts import Contrast
from regress.design.grouped_columns import GroupedColumns, grouped_columns
from regress.design.layout import Layout, Variable, lay_out
from regress.design.reads import Reads
from regress.formula.grouping import GroupingTerms, grouping_terms
from regress.formula.syntax import Node
from regress.formula.terms import Terms
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats, Ints
from regress.linalg.slopes import SlopeBasis
from regress.linalg.solution import DOUBLE_ROUNDING, SINGLE_ROUNDING
from regress.transforms.bindings import Bindings

NA_ACTIONS = ("omit", "exclude", "fail")

# Vectors passed as options become columns of the dataset under these names.
WEIGHTS, SUBSET = "(weights)", "(subset)"


class ResponseKind(NamedTuple):
    """What a response may be. A "binomial" one may be two labels, or cbind(successes, failures).

    One of "classes" is any labels or numbers, and an "ordered" one is the same but for text.
    """

    name: Literal["number", "binomial", "classes", "ordered"]
    limits: tuple[float, ...] = ()  # the responses that only an infinite effect fits


NUMBER = ResponseKind("number")


@dataclass(frozen=True)
class Request:
    """A formula and the options that choose its rows and its coding."""

    terms: Terms
    instruments: Terms | None = None
    absorbed: Terms | None = None  # each term is a factor, or the cells of several
    weights: Node | None = None
    subset: Node | None = None
    positions: Ints | None = None  # a subset given as row numbers
    extra_na_variables: tuple[Node, ...] = ()  # other variables whose missing values drop rows too
    kept_columns: tuple[str, ...] = ()  # other columns that the model keeps, such as its clusters
    na_action: str = "omit"
    contrasts: Mapping[str, Contrast] = field(default_factory=FrozenDict)  # by variable key
    default_contrasts: tuple[str, ...] = ()  # R's pair, for unordered and for ordered factors
    smoothing: "Smoothing | None" = None  # None if the model can have no smooths
    mixed: bool = False  # whether the rows have the groups of any random terms
    hierarchy: str = "error"
    method: str = "auto"
    unseen: str = "error"  # for a new level in new rows; or "nan"; or "population", for a new group
    response_kind: ResponseKind = NUMBER

    @property
    def responses(self) -> tuple[Node, ...]:
        """The expressions that make the response: none, one, or successes and failures."""
        response = self.terms.response
        binomial = self.response_kind.name == "binomial"
        if response and binomial and response.function == "cbind" and len(response.args) == 2:
            return response.args
        return (response,) if response else ()

    @property
    def variables(self) -> Mapping[str, Node]:
        """The variables that stand in some term."""
        if self.instruments is None and self.absorbed is None and not self.mixed:
            return self.terms.variables
        others = self.instruments.variables if self.instruments else {}
        slopes = self.grouped.column_variables if self.grouped else {}
        return {**self.terms.variables, **others, **slopes}

    @property
    def grouped(self) -> GroupingTerms | None:
        """The absorbed and the random terms, if there are any."""
        bars = self.terms.bars if self.mixed else ()
        return grouping_terms(self.terms, self.absorbed) if bars or self.absorbed else None

    @property
    def formula(self) -> str:
        """The formula, with "." written out."""
        return self.terms.text + self.after_bar

    @property
    def after_bar(self) -> str:
        """The part of the formula that follows the terms."""
        part = self.instruments or self.absorbed
        return f" | {part.right}" if part else ""

    @cached_property
    def needed(self) -> tuple[Node, ...]:
        """The expressions whose values the fit uses."""
        nodes = (*self.responses, *self.variables.values(), *self.terms.offsets, self.weights)
        nodes += (*grouped.variables.values(),) if (grouped := self.grouped) else ()
        return tuple({node.key: node for node in nodes if node}.values())

    @cached_property
    def framed(self) -> tuple[Node, ...]:
        """Every expression whose missing values drop a row: R's model frame."""
        others = *self.terms.unused, *(self.instruments.unused if self.instruments else ())
        if not (others := (*others, *self.extra_na_variables)):
            return self.needed
        return tuple({node.key: node for node in (*self.needed, *others)}.values())

    @property
    def expressions(self) -> tuple[Node, ...]:
        """Everything that a fit evaluates."""
        return (*self.framed, self.subset) if self.subset else self.framed

    def for_prediction(self, weights: Node | None = None, unseen: str = "error") -> "Request":
        """Return the request for new rows, which need no response and are all kept."""
        terms = replace(self.terms, response=None, unused=())
        return Request(
            terms,
            None,
            self.absorbed,
            weights,
            na_action="exclude",
            mixed=self.mixed,
            unseen=unseen,
        )

    def for_scoring(self) -> "Request":
        """Return the request for new rows with their response, but without weights."""
        terms, kind = replace(self.terms, unused=()), self.response_kind
        return Request(terms, None, self.absorbed, mixed=self.mixed, response_kind=kind)


class Smoothing(NamedTuple):
    """The options of a model that may have smooths."""

    knots: Mapping[str, tuple[float, ...]] = FrozenDict()  # by the label of a variable
    select: bool = False  # whether a smooth may be shrunk to nothing


class Grouping(NamedTuple):
    """The factor of some grouping terms."""

    label: str
    levels: pd.Index  # those that have an effect, and then those whose rows were dropped
    size: int  # the number of the first


class Absorption(NamedTuple):
    """The absorbed factors, and how many rows they left with nothing to tell."""

    groupings: tuple[Grouping, ...] = ()
    singletons: int = 0
    perfect: int = 0  # in levels whose responses are all at one limit

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of levels of each factor."""
        return tuple([each.size for each in self.groupings])


@dataclass(frozen=True)
class Spec:
    """All that is needed to turn any rows into the same columns. It holds no rows itself."""

    request: Request
    bindings: Bindings
    variables: Mapping[str, Variable]
    rounded: frozenset[str] = frozenset()  # the variables with the rounding error of float32
    outcomes: tuple[str, ...] = ()  # the labels of a response: its classes, or failure and success
    absorption: Absorption = field(default_factory=Absorption)
    random: tuple[Grouping, ...] = ()  # the factors of the random terms
    slopes: Mapping[int, SlopeBasis] = field(default_factory=FrozenDict)  # by absorbed factor

    @cached_property
    def slope_columns(self) -> dict[int, Layout]:
        """The columns in which each level has a slope, for the absorbed factors that have any."""
        if self.request.absorbed is None or (grouped := self.request.grouped) is None:
            return {}
        sloped = [term for term in grouped.terms if term.columns.written and not term.random]
        for key, node in (each for term in sloped for each in term.columns.variables.items()):
            if key in self.factors:
                raise node.error(
                    f"an absorbed slope needs numbers, and {node.label} is a factor. To absorb "
                    f"its cells with another, write firm:{node.label}."
                )
        return {t.factor: Layout.of(lay_out(t.columns, self.variables).terms) for t in sloped}

    @property
    def absorbed_labels(self) -> list[str]:
        """The label of each absorbed factor, with any slopes: ``firm[year]``."""
        labels = [each.label for each in self.absorption.groupings]
        for f, layout in self.slope_columns.items():
            labels[f] += f"[{', '.join(term.label for term in layout.terms)}]"
        return labels

    @property
    def groupings(self) -> tuple[Grouping, ...]:
        """The factors of all the grouping terms."""
        return self.absorption.groupings + self.random

    @cached_property
    def grouped_columns(self) -> GroupedColumns:
        """The columns of the grouping terms, for a spec that has any."""
        assert self.request.grouped is not None
        terms = self.request.grouped.terms
        own = [(term.factor, lay_out(term.columns, self.variables)) for term in terms]
        return grouped_columns(self.layout, tuple(own))

    @property
    def terms(self) -> Terms:
        """The formula, with any missing margins added."""
        return self.request.terms

    @cached_property
    def layout(self) -> Layout:
        """The columns of the model matrix."""
        return self.layout_of(self.terms)

    def layout_of(self, terms: Terms) -> Layout:
        """Return the columns of any terms of the same variables."""
        sizes = list(self.absorption.sizes)
        for f, slopes in self.slope_columns.items():
            sizes[f] *= 1 + len(slopes.names)
        return lay_out(terms, self.variables, tuple(sizes))

    @cached_property
    def prediction_request(self) -> Request:
        """The request for new rows without weights."""
        return self.request.for_prediction()

    @cached_property
    def factors(self) -> frozenset[str]:
        """The keys of the variables that are factors."""
        return frozenset([key for key, variable in self.variables.items() if variable.contrast])

    @cached_property
    def reads(self) -> Reads:
        """The columns of the data that the terms and offsets read."""
        return Reads(self.terms, self.bindings, self.factors)

    @cached_property
    def full_factors(self) -> frozenset[str]:
        """The keys of the factors whose dummies add up to their margins."""
        return frozenset([key for key, each in self.variables.items() if each.spans_constant])

    def rounding(self, layout: Layout) -> Floats | float:
        """Return the relative rounding error of each column of [X, y]."""
        if not self.rounded:
            return DOUBLE_ROUNDING
        rounding = np.full(len(layout.names) + 1, DOUBLE_ROUNDING)
        for term in layout.terms:
            if not self.rounded.isdisjoint(term.term):
                rounding[term.start : term.stop] = SINGLE_ROUNDING
        return rounding
