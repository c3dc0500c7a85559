"""Wald tests of linear equations in the coefficients."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.errors import RegressError, listing, quietly
from regress.estimators.fit import Fit
from regress.formula.syntax import Node, backticked
from regress.inference.combinations import combine, warn_if_perfect
from regress.inference.covariance import Covariance
from regress.inference.naming import (
    is_abbreviation,
    matches,
    named_by,
    position_of,
    positions_of,
    read_expression,
)
from regress.inference.staggered import effects_in, with_names_replaced
from regress.linalg.arrays import Floats, column_norms, triangle_of
from regress.tails import Significance


class Equation(NamedTuple):
    """An equation's left side less its right, with any ``sunab()`` averages kept by name."""

    source: str  # for messages
    row: Floats  # a weight for each coefficient, then for each of `effects`, then a constant
    effects: Mapping[str, Floats] = {}  # averages of coefficients, each with a constant of zero

    def in_coefficients(self) -> Floats:
        """Return a weight for each coefficient, then a constant."""
        if not self.effects:
            return self.row
        at = np.arange(-1 - len(self.effects), -1)
        return np.delete(self.row, at) + self.row[at] @ np.array([*self.effects.values()])


class LinearTest(NamedTuple):
    """The test that ``weights @ coefficients == targets``."""

    weights: Floats  # equations by p
    targets: Floats
    outcome: Significance
    equations: Sequence[Equation]
    gradients: Floats  # coordinates by equations

    def as_asked(self, names: Sequence[str]) -> list[tuple[list[float], float, list[str]]]:
        """Return each equation's weights, target and names, with no effect written out."""
        return [
            (each.row[:-1].tolist(), target, [*names, *each.effects])
            for each, target in zip(self.equations, self.targets.tolist(), strict=True)
        ]


def linear_test(covariance: Covariance, hypotheses: Sequence[Any], rhs: Any = None) -> LinearTest:
    """Test some equations, names of terms, lists of those, or a matrix, all jointly."""
    fit, names = covariance.fit, covariance.fit.names
    equations = [each for hypothesis in hypotheses for each in _rows(fit, hypothesis)]
    if not equations:
        raise RegressError('give at least one equation, such as "TV = radio".')
    rows = np.array([each.in_coefficients() for each in equations])
    if rhs is not None:
        rows[:, -1] -= _numbers(rhs, (len(rows),), f"rhs must be {len(rows)} finite numbers.")
    with quietly():  # what cannot be estimated is refused
        distances, combinations = combine(fit, rows, "equation", conventional=True)
    if fit.unidentified is not None and np.isnan(distances).any():
        equation = equations[int(np.isnan(distances).argmax())].source
        raise RegressError(f"{equation} has no test, since {fit.identification_notes[0]}")
    as_zero = fit.aliased if fit.unidentified is None else fit.aliased & ~fit.unidentified
    if aliased := [names[i] for i in np.flatnonzero(as_zero & rows[:, :-1].any(axis=0)).tolist()]:
        raise RegressError(f"{listing(aliased)} is aliased, so it has no estimate to test.")
    if not np.isfinite(distances).all():
        raise RegressError(
            f"{equations[int(np.isfinite(distances).argmin())].source} has an infinite estimate, "
            "and so no Wald test. Use the likelihood-ratio tests of drop1() or anova()."
        )
    sizes = np.abs(triangle_of(combinations.copy(), np.zeros((len(rows),) * 2)).diagonal())
    if not (independent := sizes > 1e-11 * column_norms(combinations)).all():
        raise RegressError(
            f"{equations[int(independent.argmin())].source} involves no coefficient, or follows "
            "from or contradicts the equations before it. Leave it out."
        )
    outcome = covariance.test(combinations, distances)
    if not warn_if_perfect(fit) and math.isnan(outcome.statistic) and covariance.meat is not None:
        raise RegressError(
            f"this covariance ({covariance.title}) is singular for these equations. "
            "With clusters, test fewer equations than there are clusters that carry them."
        )
    return LinearTest(rows[:, :-1], -rows[:, -1], outcome, equations, combinations)


def _rows(fit: Fit, hypothesis: Any) -> list[Equation]:
    if isinstance(hypothesis, str):
        effects = effects_in(fit, hypothesis)
        return [
            Equation(repr(hypothesis), row, effects) for row in _read(fit, hypothesis, [*effects])
        ]
    if isinstance(hypothesis, list | tuple) and all(isinstance(each, str) for each in hypothesis):
        return [found for each in hypothesis for found in _rows(fit, each)]
    width = len(fit.names)
    rule = f"a hypothesis must be text, a list of texts, or a matrix with {width} columns."
    if isinstance(hypothesis, pd.Series):
        hypothesis = hypothesis.to_frame().T
    if isinstance(hypothesis, pd.DataFrame) and not isinstance(hypothesis.columns, pd.RangeIndex):
        at = [position_of(fit.parameters, name) for name in hypothesis.columns]
        matrix = _numbers(hypothesis, (-1, len(at)), rule) @ np.eye(width)[at]
    else:
        matrix = _numbers(hypothesis, (-1, width), rule)
    return [Equation(f"row {i} of the matrix", np.append(row, 0)) for i, row in enumerate(matrix)]


def _numbers(given: Any, shape: tuple[int, ...], rule: str) -> Floats:
    try:
        numbers = np.array(given, dtype=float, ndmin=len(shape))
    except (TypeError, ValueError):
        raise RegressError(rule) from None
    if (
        numbers.ndim != len(shape)
        or numbers.shape[-1] != shape[-1]
        or not np.isfinite(numbers).all()
    ):
        raise RegressError(rule)
    return numbers


def _read(fit: Fit, equation: str, effects: Sequence[str]) -> list[Floats]:
    left, width = re.sub(r"==?\s*0\s*$", "", equation).strip(), len(fit.names) + len(effects) + 1
    if named := [i for i, name in enumerate(effects, len(fit.names)) if matches(left, name)]:
        return _units(named, width)
    if is_abbreviation(left):
        return _all_zero(fit, positions_of(fit.parameters, left), width)
    sides = _sides(fit, equation, effects)
    zero = len(sides) == 1 or (len(sides) == 2 and sides[1].key == "0")
    bare = sides[0].kind == "name" and sides[0].text not in effects
    if zero and bare and len(at := named_by(positions_of, fit.parameters, sides[0])) > 1:
        return _all_zero(fit, at, width)  # the whole of a term
    with np.errstate(all="ignore"):
        rows = [_linear(side, fit, effects) for side in sides]
        if len(rows) > 2 and not rows[-1][:-1].any():  # as "a = b = 0" is meant to be read
            rows = [row - rows[-1] for row in rows[:-1]]
        elif len(rows) > 1:
            rows = [left - right for left, right in pairwise(rows)]
    if not np.isfinite(rows).all():
        raise sides[0].error("this does not give finite numbers.")
    return rows


def _all_zero(fit: Fit, at: Sequence[int], width: int) -> list[Floats]:
    estimated = [i for i in at if not fit.aliased[i]] or at
    return _units(estimated, width)


def _units(at: Sequence[int], width: int) -> list[Floats]:
    return [(np.arange(width) == i).astype(float) for i in at]


def _sides(fit: Fit, equation: str, effects: Sequence[str]) -> Sequence[Node]:
    tree = read_expression(fit.parameters, with_names_replaced(equation, effects, backticked))
    return tree.args if tree.is_chain("==") else [tree]


def _linear(node: Node, fit: Fit, effects: Sequence[str]) -> Floats:
    row = np.zeros(len(fit.names) + len(effects) + 1)
    if node.kind == "number":
        row[-1] = node.number
    elif node.kind == "group" or (node.kind == "prefix" and node.text in "+-"):
        row = _linear(node.args[0], fit, effects) * (-1 if node.text == "-" else 1)
    elif node.kind == "chain" and set(node.tags) <= set("+-*/"):
        row = _linear(node.args[0], fit, effects)
        for operator, operand in zip(node.tags, node.args[1:], strict=True):
            row = _combine(node, operator, row, _linear(operand, fit, effects))
    elif node.kind == "name" and node.text in effects:
        row[len(fit.names) + effects.index(node.text)] = 1
    else:
        row[named_by(position_of, fit.parameters, node)] = 1
    return row


def _combine(node: Node, operator: str, left: Floats, right: Floats) -> Floats:
    if operator in "+-":
        return left + right if operator == "+" else left - right
    if not right[:-1].any():
        return left * right[-1] if operator == "*" else left / right[-1]
    if operator == "*" and not left[:-1].any():
        return left[-1] * right
    raise node.error(
        "an equation must be linear: coefficients can be multiplied only by numbers. For any "
        "other function of them, use estimate()."
    )
