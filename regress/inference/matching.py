"""Match the coefficients of several models, however their terms were spelled."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from regress.design.layout import INTERCEPT, Part, TermColumns
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.formula.grouping import grouping_terms
from regress.formula.syntax import Node
from regress.inference.naming import positions_of

_WRAPPERS = ("C", "factor", "as.factor")


class Coefficient(NamedTuple):
    """One row of a comparison. If a class has an equation, it is a first piece with no label."""

    pieces: Sequence[tuple[str, str]]  # each variable's label, and what its column adds to that
    at: dict[int, int]  # its position in each model that has it
    baseline_in: frozenset[int] = frozenset()  # the models whose other levels are measured from it


class Matched(NamedTuple):
    """The coefficients to show, and the factors that are only said to be present."""

    coefficients: list[Coefficient]
    factors: dict[str, set[int]]  # the models that have each


def match(
    fits: Sequence[Fit],
    keep: Any,
    drop: Any,
    sources: Sequence[Fit] = (),
    equations: Sequence[str | None] = (),
) -> Matched:
    """Return the rows of a comparison: those of `keep` in its order, or all but a smooth's.

    The `sources` of tables, which are numbered after the `fits`, only say which factors they have.
    A fit whose class is named in `equations` has only the rows of that class, as any model would.
    """
    rows: dict[Hashable, Coefficient] = {}
    for model, fit in enumerate(fits):
        if not len(fit.coefficients):
            fit.need("errors", "a comparison of coefficients")
        seen = Counter[Hashable]()
        for position, identity, pieces in _identities(fit, equations[model] if equations else None):
            seen[identity] += 1
            row = rows.setdefault((identity, seen[identity]), Coefficient(pieces, {}))
            row.at[model] = position
    every = list(rows.values())
    dropped = set(map(id, _named(fits, every, [] if drop is None else drop)))
    kept = _without_smooths(fits, every) if keep is None else _named(fits, every, keep)
    shown = list({id(row): row for row in kept if id(row) not in dropped}.values())
    return Matched(shown, _left_out(fits, shown, sources))


def with_baselines(fits: Sequence[Fit], rows: Sequence[Coefficient]) -> list[Coefficient]:
    """Put the reference level of each factor above the levels that are measured from it."""
    rows = list(rows)
    for model, fit in enumerate(fits):
        for term, columns in _terms_by_equation(fit):
            own = [i for i, row in enumerate(rows) if row.at.get(model) in columns]
            if not own or not (level := _baseline(fit, term)):
                continue
            *equation, (label, _) = rows[own[0]].pieces  # as the first model spells the term
            pieces = [*equation, (label, level)]
            at = next((i for i, row in enumerate(rows) if row.pieces == pieces), None)
            if at is None:
                rows.insert(at := own[0], Coefficient(pieces, {}))
            rows[at] = rows[at]._replace(baseline_in=rows[at].baseline_in | {model})
    return rows


def _terms_by_equation(fit: Fit) -> Iterator[tuple[TermColumns, set[int]]]:
    """Yield each term with the positions of its coefficients, once for each equation."""
    for term in fit.layout.terms:
        at, width = fit.parameters.of_columns(term.columns).tolist(), max(len(term.columns), 1)
        yield from ((term, set(at[i : i + width])) for i in range(0, len(at), width))


def _baseline(fit: Fit, term: TermColumns) -> str:
    """Return the one level that a factor's dummies leave out; nothing for any other term."""
    part, *others = term.parts
    if others or term.smooth or part.coding is None or part.coding.picked is None:
        return ""
    levels = fit.spec.variables[part.key].names
    left_out = np.delete(np.arange(len(levels)), part.coding.picked)
    return levels[left_out[0]] if len(left_out) == 1 else ""


def _without_smooths(fits: Sequence[Fit], rows: Sequence[Coefficient]) -> list[Coefficient]:
    """The coefficients of a basis mean nothing one by one."""
    hidden = {
        (model, at)
        for model, fit in enumerate(fits)
        for term in fit.layout.terms
        if term.smooth
        for at in term.columns.tolist()
    }
    return [row for row in rows if hidden.isdisjoint(row.at.items())]


def _named(fits: Sequence[Fit], rows: Sequence[Coefficient], names: Any) -> list[Coefficient]:
    """Return the rows that some names of coefficients or terms stand for, in any of the models."""
    by_place = {place: row for row in rows for place in row.at.items()}
    found = []
    for name in [names] if isinstance(names, str) or not np.iterable(names) else names:
        errors = []
        for model, fit in enumerate(fits):
            try:
                places = [(model, at) for at in positions_of(fit.parameters, name)]
                found += [by_place[place] for place in places if place in by_place]
            except RegressError as error:
                errors.append(error)
        if len(errors) == len(fits):
            raise errors[-1]
    return found


def plainly(node: Node) -> str:
    """Return a variable's key without mere spelling: a package, or ``C()`` around a column."""
    if node.function in _WRAPPERS and len(node.args) == 1:
        return plainly(node.args[0])
    return _unqualified(node).key


def _unqualified(node: Node) -> Node:
    text = node.function.removeprefix("np.") if node.kind == "call" else node.text
    return Node(node.kind, text, tuple(map(_unqualified, node.args)), node.tags)


def _identities(
    fit: Fit, only: str | None
) -> Iterator[tuple[int, Hashable, list[tuple[str, str]]]]:
    """Yield each coefficient's position, a key that ignores spelling, and its name's pieces."""
    of_columns, columns = list(_column_identities(fit)), fit.parameters.columns
    for at, name in enumerate(fit.names):
        column = at if columns is None else int(columns[at])
        (identity, pieces), own = of_columns[column], fit.layout.names[column]
        equation = name.removesuffix(f":{own}")
        if name == own or equation == only:
            yield at, identity, pieces
        elif equation == name:  # a threshold
            yield at, name, [(name, "")]
        elif only is None:
            yield at, (equation, identity), [("", equation), *pieces]


def _column_identities(fit: Fit) -> Iterator[tuple[Hashable, list[tuple[str, str]]]]:
    if fit.layout.intercept:
        yield (), [(INTERCEPT, "")]
    for term in fit.layout.terms:
        if term.smooth:
            yield from (((term.term, name), [(name, "")]) for name in term.names)
            continue
        meanings = [_meaning(fit, part) for part in term.parts]
        for names in product(*[part.names for part in reversed(term.parts)]):
            pieces = [
                (p.label, name[len(p.label) :])
                for p, name in zip(term.parts, names[::-1], strict=True)
            ]
            yield frozenset(zip(meanings, [suffix for _, suffix in pieces], strict=True)), pieces


def _meaning(fit: Fit, part: Part) -> Hashable:
    """A level "1" is not the first of some sum contrasts, though both add "1" to the label."""
    coded = part.coding is not None and part.coding.matrix is not None
    contrast = fit.spec.variables[part.key].contrast if coded else None
    return plainly(fit.spec.terms.variables[part.key]), contrast


def _left_out(
    fits: Sequence[Fit], shown: Sequence[Coefficient], sources: Sequence[Fit]
) -> dict[str, set[int]]:
    places = {place for row in shown for place in row.at.items()}
    labels: dict[frozenset[str], str] = {}
    factors: dict[str, set[int]] = {}
    for model, fit in enumerate([*fits, *sources]):
        hidden = [
            [plainly(fit.spec.terms.variables[key]) for key in term.term]
            for term in fit.layout.terms
            if places.isdisjoint((model, at) for at in fit.parameters.of_columns(term.columns))
            and (term.smooth or fit.spec.factors & set(term.term))
        ]
        if model >= len(fits):  # a table may be about a factor that has no such row
            hidden = [keys for keys in hidden if frozenset(keys) in labels]
        for keys in [*hidden, *_absorbed(fit)]:
            factors.setdefault(labels.setdefault(frozenset(keys), ":".join(keys)), set()).add(model)
    return factors


def _absorbed(fit: Fit) -> Iterator[list[str]]:
    """Yield the parts of each absorbed factor and slope: ``firm[year]`` has ``firm`` too."""
    groups = grouping_terms(fit.spec.terms, fit.spec.request.absorbed)
    for factor, columns, random in groups.terms:
        if not random:
            *others, last = (plainly(groups.variables[key]) for key in groups.factors[factor])
            yield [*others, last]
            yield from ([*others, f"{last}[{':'.join(slope)}]"] for slope in columns.written)
