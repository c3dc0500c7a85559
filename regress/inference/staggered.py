"""Average the cells of ``sunab()``: Sun and Abraham's (2021) interaction-weighted estimator.

With b[g, e] the coefficient of cohort g at e periods since its treatment, and n[g, e] the weight of
its rows, an effect is sum(n b) / sum(n) over some cells. As in fixest, n is taken as fixed.
"""

import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import numpy as np

from regress.data.column import label_of
from regress.design.cohorts import CELL_SIZES
from regress.design.layout import TermColumns
from regress.errors import RegressError, counted, warn
from regress.estimators.fit import Fit
from regress.formula.syntax import backticked
from regress.inference.combinations import Estimates, combine
from regress.linalg.arrays import Floats
from regress.transforms.functions.indicators import Cell

OVERALL = "ATT"


class Averages(NamedTuple):
    """Some averages of cells."""

    levels: list[str]  # the period or the cohort of each
    weights: Floats  # a row for each: of the coefficients, and then a constant; NaN if unknown
    left_out: int  # the cells that belong in them, but have no estimate

    def estimates(self, fit: Fit) -> Estimates:
        """Return their values."""
        unknown = np.isnan(self.weights[:, -1])
        found = combine(fit, np.nan_to_num(self.weights), "effect", conventional=True)
        found.values[unknown] = found.gradients[:, unknown] = np.nan
        return found


def staggered_terms(fit: Fit) -> list[TermColumns]:
    """Return the terms that are ``sunab()`` alone, in a model of one equation."""
    state = fit.spec.bindings.state
    return [
        term
        for term in (fit.layout.terms if fit.parameters.columns is None else ())
        if len(term.term) == 1 and (CELL_SIZES, term.term[0]) in state
    ]


def staggered_term(fit: Fit) -> TermColumns:
    """Return the one such term."""
    terms = staggered_terms(fit)
    if len(terms) != 1 or sum(terms[0].term[0] in each.term for each in fit.layout.terms) > 1:
        raise RegressError(
            "treatment effects need one sunab() term, in no interaction, in a model of one "
            'equation, such as "y ~ sunab(cohort, year) | unit + year".'
        )
    return terms[0]


def reference_periods(fit: Fit, term: TermColumns) -> list[str]:
    """Return the periods from which the effects are measured."""
    contrast = fit.spec.variables[term.term[0]].contrast
    assert contrast is not None
    return _in_order(Cell.named(label).period for label in contrast.row_names)


def averages(fit: Fit, by: str | None, among: Collection[int] | None = None) -> Averages:
    """Average the cells by "period", or the treated ones in all or by "cohort"."""
    term = staggered_term(fit)
    key, coding = term.term[0], term.parts[0].coding
    assert coding is not None
    levels = fit.spec.variables[key].levels
    cells = [Cell.named(levels[i]) for i in np.arange(len(levels))[coding.picked]]
    sizes = np.array(fit.spec.bindings.state[CELL_SIZES, key])[coding.picked]
    wanted = (sizes > 0) & np.array([by == "period" or cell.period >= 0 for cell in cells])
    if among is not None:
        wanted &= np.isin(term.columns, [*among])
    groups = np.array([getattr(cell, by) if by else 0.0 for cell in cells])
    shown, known = np.unique(groups[wanted]), ~np.isnan(fit.coefficients[term.columns])
    weights = np.zeros((len(shown), len(fit.names) + 1))
    weights[:, term.columns] = (shown[:, None] == groups) * (wanted & known) * sizes
    with np.errstate(invalid="ignore"):
        weights /= weights.sum(axis=1, keepdims=True)
    if left_out := int((wanted & ~known).sum()):
        warn(left_out_note(left_out))
    return Averages(_in_order(shown.tolist()), weights, left_out)


def left_out_note(count: int) -> str:
    """Say that some cells are in no average."""
    return f"The effects leave out {counted(count, 'cell')} that the data cannot identify."


def effect_names(fit: Fit, by: str | None, levels: Iterable[str], name: str | None) -> list[str]:
    """Return fixest's names for some averages, or the same with another `name`."""
    if by is None:
        return [name or OVERALL for _ in levels]
    name = name or ("cohort" if by == "cohort" else staggered_term(fit).parts[0].label)
    return [f"{name}::{level}" for level in levels]


def with_effects_written_out(fit: Fit, text: str) -> str:
    """Put its sum of coefficients in place of each name of an average, such as ``year::2``."""
    effects = effects_in(fit, text)

    def written(effect: str) -> str:
        shares = zip(effects[effect].tolist(), fit.names, strict=False)
        return (
            f"({' + '.join(f'{share!r} * {backticked(name)}' for share, name in shares if share)})"
        )

    return with_names_replaced(text, effects, written)


def with_names_replaced(text: str, names: Collection[str], write: Callable[[str], str]) -> str:
    """Rewrite each name of an average that stands alone, and so is no part of a cell's."""
    pattern = rf"(?<![\w.:`])(?:{'|'.join(map(re.escape, names))})(?![\w.:`])"
    return re.sub(pattern, lambda found: write(found[0]), text) if names else text


def effects_in(fit: Fit, text: str) -> dict[str, Floats]:
    """Return the weights of the averages that a text may name, unless a coefficient is so named."""
    if len(terms := staggered_terms(fit)) != 1:
        return {}
    effects: dict[str, Floats] = {}
    kinds = {OVERALL: None, "cohort::": "cohort", f"{terms[0].parts[0].label}::": "period"}
    for start, by in kinds.items():
        if re.search(rf"(?<![\w.:]){re.escape(start)}(?![-\d.*]+:)", text):
            found = averages(fit, by)
            effects |= zip(effect_names(fit, by, found.levels, None), found.weights, strict=True)
    return {
        name: row
        for name, row in effects.items()
        if name not in fit.names and not np.isnan(row[-1])
    }


def _in_order(numbers: Iterable[float]) -> list[str]:
    return [label_of(each) for each in sorted(set(numbers))]
