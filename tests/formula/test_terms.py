"""New formulas made from old ones."""

import pytest

from regress.errors import FormulaError
from regress.formula.parser import parse
from regress.formula.terms import expand_over, sides, update_terms


def test_a_smooth_is_subtracted_as_it_was_written():
    old = expand_over(*sides(parse("y ~ u + s(x, k = 5)")), [])
    with pytest.raises(FormulaError, match=r"Subtract it as written: s\(x, k = 5\)"):
        update_terms(old, *sides(parse(". ~ . - s(x)")))
    assert update_terms(old, *sides(parse(". ~ . - s(x, k=5) + s(x)"))).text == "y ~ u + s(x)"
