"""Random terms, as lme4 writes them out."""

import pytest

from regress.design.request import read_request, revise_request
from regress.errors import FormulaError


def written(request):
    grouped = request.grouped
    return [f"{term.columns.right} | {grouped.labels[term.factor]}" for term in grouped.terms]


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("(1 | g) + x", ["1 | g"]),
        ("(x + z || g)", ["1 | g", "0 + x | g", "0 + z | g"]),
        ("(0 + x * z || g)", ["0 + x | g", "0 + z | g", "0 + x:z | g"]),
        ("(x | a/b/c)", ["x | c:b:a", "x | b:a", "x | a"]),
        ("(1 | a:b) + (0 + x | b:a)", ["1 | a:b", "0 + x | a:b"]),
        ("(1 | g) + (1 | h) + (1 | g) - (1 | h)", ["1 | g"]),
    ],
)
def test_terms(right, expected):
    assert written(read_request(f"y ~ {right}", [], mixed=True)) == expected


def test_a_random_term_leaves_the_fixed_intercept_alone():
    assert read_request("y ~ (0 + x | g)", [], mixed=True).terms.intercept


def test_a_dot_stands_for_no_groups():
    request = read_request("y ~ . + (x | g)", ["y", "x", "z", "g"], mixed=True)
    assert request.formula == "y ~ x + z + (x | g)"


def test_an_update_keeps_adds_and_drops_them():
    request = read_request("y ~ (1 | g) + x + (1 | h)", [], mixed=True)
    assert revise_request(request, ". ~ . - x - (1|g) + (z|k)").formula == "y ~ (1 | h) + (z | k)"


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("x:(1 | g)", "cannot be part of an interaction"),
        ("(0 | g)", "no columns"),
        ("(1 | 1)", "names its columns"),
        ("(. | g)", "names its columns"),
        ("(1 | g | h)", "one bar"),
        ("(offset(x) | g)", "among the fixed terms"),
    ],
)
def test_refusals(right, message):
    with pytest.raises(FormulaError, match=message):
        written(read_request(f"y ~ {right}", [], mixed=True))
