"""Accept a ``formulaic.Formula`` by writing its terms as text, where they mean the same in R."""

from typing import Any

from regress.errors import FormulaError
from regress.formula.parser import parse
from regress.formula.syntax import Node, quote_name

# How many unnamed arguments formulaic's function shares with R's.
_SHARED_ARGUMENTS = {"log": 1, "bs": 4, "C": 2, "scale": 3}
_AS_TEXT = "Pass the formula as a string, in R's syntax."


def formula_text(formula: object) -> str:
    """Return the text of a formula given as a string or as a ``formulaic.Formula``."""
    if isinstance(formula, str):
        return formula
    from formulaic import Formula  # slow to import

    if not isinstance(formula, Formula):
        raise FormulaError(
            f'the formula must be a string such as "y ~ x", not a {type(formula).__name__}. '
            "The formula comes first and the data second."
        )
    parts = getattr(formula, "rhs", formula)
    responses = _terms(formula.lhs) if hasattr(formula, "lhs") else []
    if len(responses) > 1:
        raise FormulaError(
            f"a model has one response, but this formula has several: {' + '.join(responses)}."
        )
    sides = map(_side, parts if isinstance(parts, tuple) else (parts,))
    return f"{''.join(responses)} ~ {' | '.join(sides)}"


def _terms(side: Any) -> list[str]:
    from formulaic import SimpleFormula

    if not isinstance(side, SimpleFormula):
        raise FormulaError(f"this Formula has stages or named parts, which R's lack. {_AS_TEXT}")
    if [term.degree for term in side] != sorted(term.degree for term in side):
        raise FormulaError(f"this Formula's terms are not in order of degree. {_AS_TEXT}")
    return [":".join(map(_factor, term.factors)) for term in side]


def _side(side: Any) -> str:
    written = _terms(side)
    others = [term for term in written if term != "1"]
    return " + ".join(others or ["1"]) + ("" if "1" in written else " - 1")


def _factor(factor: Any) -> str:
    if factor.eval_method.value == "lookup":
        return quote_name(factor.expr)
    tree = parse(factor.expr)
    for node in tree.walk():
        if _differs(node):
            raise node.error(f"formulaic and R do not mean the same by this. {_AS_TEXT}")
    return factor.expr if tree.kind in ("call", "number") else f"I({factor.expr})"


def _differs(node: Node) -> bool:
    """Say whether Python reads a node in another way than R."""
    if node.kind == "call":
        unnamed = node.tags.count("") > _SHARED_ARGUMENTS.get(node.text, len(node.tags))
        coding = node.text.startswith("contr.") or (node.text == "C" and "base" in node.tags)
        return unnamed or coding or node.text == "lag"
    if node.is_chain("&", "|"):  # in Python they bind more tightly than comparisons, and on bits
        return not all(map(_is_logical, node.args)) or any(a.kind == "chain" for a in node.args)
    if node.is_chain("+", "-"):  # pandas adds logicals by "or"
        return all(map(_is_logical, node.args[:2]))
    return node.kind == "chain" and "^" in node.tags


def _is_logical(node: Node) -> bool:
    if node.kind == "group":
        return _is_logical(node.args[0])
    return node.is_chain("<", ">", "<=", ">=", "==", "!=", "&", "|")
