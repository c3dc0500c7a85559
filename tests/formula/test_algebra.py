import pytest

from regress.formula.parser import parse
from regress.formula.terms import expand_over, sides


@pytest.mark.parametrize(
    ("right", "labels", "intercept"),
    [
        ("a*b", "a b a:b", True),
        ("b:a + a + b", "a b b:a", True),
        ("(a + b + c)^2", "a b c a:b a:c b:c", True),
        ("(a + b)**2 - 1", "a b a:b", False),
        ("a/b/c", "a a:b a:b:c", True),
        ("(a + b)/c", "a b a:b:c", True),
        ("a + b %in% a", "a a:b", True),
        ("a*b*c - a:b:c", "a b c a:b a:c b:c", True),
        (".^2 - a:c", "a b c a:b b:c", True),
        ("0 + . - b", "a c", False),
        ("a - 1 + 1", "a", True),
        ("-0 + a + offset(b)", "a", True),
        ("I(a**2) + I(a^2)", "I(a**2)", True),
    ],
)
def test_operators_expand_in_the_order_of_r(right, labels, intercept):
    terms = expand_over(*sides(parse(f"y ~ {right}")), ["y", "a", "b", "c"])
    assert [terms.label(term) for term in terms.terms] == labels.split()
    assert terms.intercept == intercept
