"""F tests of linear equations in the coefficients."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regress.errors import FormulaError, RegressError, listing
from regress.formula.parser import parse
from regress.formula.syntax import Node, backticked
from regress.inference.coefficients import FTest, coefficient_position
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats, column_norms, triangle_of
from regress.options import instance


class LinearTest(NamedTuple):
    """The test that ``weights @ coefficients == targets``."""

    weights: Floats  # equations by p
    targets: Floats
    f_test: FTest


def linear_test(covariance: Covariance, equations: Sequence[str]) -> LinearTest:
    """Test all the equations jointly."""
    solution, names = covariance.fit.solution, covariance.fit.layout.names
    if not equations:
        raise RegressError('give at least one equation, such as "TV = radio".')
    rows = np.array(
        [_read(instance("an equation", text, str, "a string"), names) for text in equations]
    )
    weights, targets = rows[:, :-1], -rows[:, -1]
    if aliased := [names[i] for i in np.flatnonzero(solution.aliased & weights.any(axis=0))]:
        raise RegressError(f"{listing(aliased)} is aliased, so it has no estimate to test.")
    combinations = weights[:, solution.kept] @ solution.root
    independent = np.abs(triangle_of(combinations.T.copy()).diagonal()) > 1e-11 * column_norms(
        combinations.T
    )
    if not independent.all():
        raise RegressError(
            f"{equations[int(independent.argmin())]!r} involves no coefficient, or follows from or "
            "contradicts the equations before it. Leave it out."
        )
    wald = covariance.wald(
        combinations, weights[:, solution.kept] @ solution.coefficients - targets
    )
    if math.isnan(wald) and covariance.meat is not None:
        raise RegressError(
            f"this covariance ({covariance.title}) is singular for these equations. "
            "With clusters, test fewer equations than there are clusters."
        )
    return LinearTest(weights, targets, FTest(wald / len(rows), (len(rows), covariance.df)))


def _read(equation: str, names: Sequence[str]) -> Floats:
    """Return left - right as a weight for each coefficient, followed by a constant."""
    tree = parse(_quote_names(equation, names))
    if tree.is_chain("=="):
        tree = Node("chain", args=tree.args, tags=("-",))
    with np.errstate(all="ignore"):
        row = _linear(tree, names)
    if not np.isfinite(row).all():
        raise tree.error("this does not give finite numbers.")
    return row


def _quote_names(equation: str, names: Sequence[str]) -> str:
    """Put backticks round each coefficient's name, which may hold any characters at all."""
    squeezed = _squeeze(equation)
    found = sorted((name for name in names if _squeeze(name) in squeezed), key=len, reverse=True)
    spelled = (
        "("
        + re.escape(name.replace("**", "^")).replace(r"\ ", r"\s*").replace(r"\^", r"(?:\^|\*\*)")
        + ")"
        for name in found
    )
    pattern = rf"(?<![\w.])(?:{'|'.join(spelled) or '(?!)'})(?![\w.])|==?"

    def quoted(match: re.Match[str]) -> str:
        if match.lastindex is None:
            return "=="
        after_number = re.search(r"[\d.]\s+$", equation[: match.start()])  # car allows "2 x"
        return "* " * bool(after_number) + backticked(found[match.lastindex - 1])

    return re.sub(pattern, quoted, equation)


def _squeeze(text: str) -> str:
    return text.replace(" ", "").replace("**", "^")


def _linear(node: Node, names: Sequence[str]) -> Floats:
    row = np.zeros(len(names) + 1)
    if node.kind == "number":
        row[-1] = float(node.text.rstrip("L"))
    elif node.kind == "group" or (node.kind == "prefix" and node.text in "+-"):
        row = _linear(node.args[0], names) * (-1 if node.text == "-" else 1)
    elif node.kind == "chain" and set(node.tags) <= set("+-*/"):
        row = _linear(node.args[0], names)
        for operator, operand in zip(node.tags, node.args[1:], strict=True):
            row = _combine(node, operator, row, _linear(operand, names))
    else:
        try:
            row[coefficient_position(names, node.text if node.kind == "name" else node.label)] = 1
        except RegressError as error:
            raise node.error(str(error), FormulaError) from None
    return row


def _combine(node: Node, operator: str, left: Floats, right: Floats) -> Floats:
    if operator in "+-":
        return left + right if operator == "+" else left - right
    if not right[:-1].any():
        return left * right[-1] if operator == "*" else left / right[-1]
    if operator == "*" and not left[:-1].any():
        return left[-1] * right
    raise node.error("an equation must be linear: coefficients can be multiplied only by numbers.")
