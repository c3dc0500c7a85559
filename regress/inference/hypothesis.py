"""Wald tests of linear equations in the coefficients."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.errors import FormulaError, RegressError, listing, quietly
from regress.estimators.fit import Fit
from regress.formula.syntax import Node
from regress.inference.combinations import combine, warn_if_perfect
from regress.inference.covariance import Covariance
from regress.inference.naming import is_abbreviation, position_of, positions_of, read_expression
from regress.inference.staggered import effects_named, with_effects_written_out
from regress.linalg.arrays import Floats, column_norms, triangle_of
from regress.tails import Significance


class LinearTest(NamedTuple):
    """The test that ``weights @ coefficients == targets``."""

    weights: Floats  # equations by p
    targets: Floats
    outcome: Significance


def linear_test(covariance: Covariance, hypotheses: Sequence[Any], rhs: Any = None) -> LinearTest:
    """Test some equations, names of terms, lists of those, or a matrix, all jointly."""
    fit, names = covariance.fit, covariance.fit.names
    labelled = [pair for hypothesis in hypotheses for pair in _rows(fit, hypothesis)]
    if not labelled:
        raise RegressError('give at least one equation, such as "TV = radio".')
    rows = np.array([row for _, row in labelled])
    if rhs is not None:
        rows[:, -1] -= _numbers(rhs, (len(rows),), f"rhs must be {len(rows)} finite numbers.")
    with quietly():  # what cannot be estimated is refused
        distances, combinations = combine(fit, rows, "equation", conventional=True)
    if fit.unidentified is not None and np.isnan(distances).any():
        equation = labelled[int(np.isnan(distances).argmax())][0]
        raise RegressError(f"{equation} has no test, since {fit.identification_notes[0]}")
    as_zero = fit.aliased if fit.unidentified is None else fit.aliased & ~fit.unidentified
    if aliased := [names[i] for i in np.flatnonzero(as_zero & rows[:, :-1].any(axis=0)).tolist()]:
        raise RegressError(f"{listing(aliased)} is aliased, so it has no estimate to test.")
    if not np.isfinite(distances).all():
        raise RegressError(
            f"{labelled[int(np.isfinite(distances).argmin())][0]} has an infinite estimate, and so "
            "no Wald test. Use the likelihood-ratio tests of drop1() or anova()."
        )
    sizes = np.abs(triangle_of(combinations.copy(), np.zeros((len(rows),) * 2)).diagonal())
    if not (independent := sizes > 1e-11 * column_norms(combinations)).all():
        raise RegressError(
            f"{labelled[int(independent.argmin())][0]} involves no coefficient, or follows from or "
            "contradicts the equations before it. Leave it out."
        )
    outcome = covariance.test(combinations, distances)
    if not warn_if_perfect(fit) and math.isnan(outcome.statistic) and covariance.meat is not None:
        raise RegressError(
            f"this covariance ({covariance.title}) is singular for these equations. "
            "With clusters, test fewer equations than there are clusters."
        )
    return LinearTest(rows[:, :-1], -rows[:, -1], outcome)


def _rows(fit: Fit, hypothesis: Any) -> list[tuple[str, Floats]]:
    """Return each equation as left - right: a weight for each coefficient, then a constant."""
    if isinstance(hypothesis, str):
        return [(repr(hypothesis), row) for row in _read(fit, hypothesis)]
    if isinstance(hypothesis, list | tuple) and all(isinstance(each, str) for each in hypothesis):
        return [pair for each in hypothesis for pair in _rows(fit, each)]
    width = len(fit.names)
    rule = f"a hypothesis must be text, a list of texts, or a matrix with {width} columns."
    if isinstance(hypothesis, pd.Series):
        hypothesis = hypothesis.to_frame().T
    if isinstance(hypothesis, pd.DataFrame) and not isinstance(hypothesis.columns, pd.RangeIndex):
        at = [position_of(fit.parameters, name) for name in hypothesis.columns]
        matrix = _numbers(hypothesis, (-1, len(at)), rule) @ np.eye(width)[at]
    else:
        matrix = _numbers(hypothesis, (-1, width), rule)
    return [(f"row {i} of the matrix", np.append(row, 0)) for i, row in enumerate(matrix)]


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


def _read(fit: Fit, equation: str) -> list[Floats]:
    left = re.sub(r"==?\s*0\s*$", "", equation).strip()
    if effects := effects_named(fit, left):
        return effects
    if is_abbreviation(left):
        return _all_zero(fit, positions_of(fit.parameters, left))
    sides = _sides(fit, equation)
    zero = len(sides) == 1 or (len(sides) == 2 and sides[1].key == "0")
    if zero and sides[0].kind == "name" and len(at := _named(positions_of, fit, sides[0])) > 1:
        return _all_zero(fit, at)  # the whole of a term
    with np.errstate(all="ignore"):
        rows = [_linear(side, fit) for side in sides]
        if len(rows) > 2 and not rows[-1][:-1].any():  # as "a = b = 0" is meant to be read
            rows = [row - rows[-1] for row in rows[:-1]]
        elif len(rows) > 1:
            rows = [left - right for left, right in pairwise(rows)]
    if not np.isfinite(rows).all():
        raise sides[0].error("this does not give finite numbers.")
    return rows


def _all_zero(fit: Fit, at: Sequence[int]) -> list[Floats]:
    estimated = [i for i in at if not fit.aliased[i]] or at
    return [(np.arange(len(fit.names) + 1) == i).astype(float) for i in estimated]


def _sides(fit: Fit, equation: str) -> Sequence[Node]:
    tree = read_expression(fit.parameters, with_effects_written_out(fit, equation))
    return tree.args if tree.is_chain("==") else [tree]


def _named(find: Any, fit: Fit, node: Node) -> Any:
    try:
        return find(fit.parameters, node.text if node.kind == "name" else node.label)
    except RegressError as error:
        raise node.error(str(error), FormulaError) from None


def _linear(node: Node, fit: Fit) -> Floats:
    row = np.zeros(len(fit.names) + 1)
    if node.kind == "number":
        row[-1] = node.number
    elif node.kind == "group" or (node.kind == "prefix" and node.text in "+-"):
        row = _linear(node.args[0], fit) * (-1 if node.text == "-" else 1)
    elif node.kind == "chain" and set(node.tags) <= set("+-*/"):
        row = _linear(node.args[0], fit)
        for operator, operand in zip(node.tags, node.args[1:], strict=True):
            row = _combine(node, operator, row, _linear(operand, fit))
    else:
        row[_named(position_of, fit, node)] = 1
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
