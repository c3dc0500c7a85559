import pytest

from regress.formula.parser import parse


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("I((x+z)^2)", "I((x + z)^2)"),
        ("I(x ** 2)", "I(x**2)"),
        ("log (x)", "log(x)"),
        ("I(g==')')", 'I(g == ")")'),
        ("I(x / 2*z %% 3)", "I(x/2 * z%%3)"),
        ("I(!a&b%in%1:3)", "I(!a & b %in% 1:3)"),
        ("bs(x,Boundary.knots=[.50,100000])", "bs(x, Boundary.knots = [0.5, 1e+05])"),
        ("`a b`", "`a b`"),
        ("`x`", "x"),
        ("`if`", "`if`"),
        ("I(2^-x)", "I(2^-x)"),
    ],
)
def test_labels_have_the_spacing_of_r(typed, label):
    assert parse(typed).label == label
    assert parse(label).key == parse(typed).key
