"""Accept a ``formulaic.Formula`` by writing its terms as text."""

from typing import Any

from regress.errors import FormulaError
from regress.formula.parser import parse
from regress.formula.syntax import quote_name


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
    right = getattr(formula, "rhs", formula)
    parts = right if isinstance(right, tuple) else (right,)
    left = " + ".join(map(_term, getattr(formula, "lhs", ())))
    if len(getattr(formula, "lhs", ())) > 1:
        raise FormulaError(f"a model has one response, but this formula has several: {left}.")
    return f"{left} ~ {' | '.join(map(_side, parts))}"


def _side(terms: Any) -> str:
    written = [_term(term) for term in terms]
    others = [term for term in written if term != "1"]
    return " + ".join(others or ["1"]) + ("" if "1" in written else " - 1")


def _term(term: Any) -> str:
    return ":".join(map(_factor, term.factors))


def _factor(factor: Any) -> str:
    if factor.eval_method.value == "lookup":
        return quote_name(factor.expr)
    is_arithmetic = parse(factor.expr).kind not in ("call", "number")
    return f"I({factor.expr})" if is_arithmetic else factor.expr
