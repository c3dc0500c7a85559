import pytest

import regress as rg


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + x^2", r"I\(x\^2\)"),
        ("y ~ x**2", r"I\(x\*\*2\)"),
        ("y ~ x*x", r"I\(x \* x\)"),
        ("y ~ 2*x", r"inside I\(\)"),
        ("y ~ x +", "ends too soon"),
        ("y ~ log(x", "closing"),
        ("y ~ x z", "backticks"),
        ("y = x", "Write ~"),
        ("y ~ x ~ z", "only one"),
        ("y ~ x | z | w", "ivreg"),
        ("~ x", "needs a response"),
        ("y ~ lg(x)", "Did you mean 'log'"),
        ("y ~ poly(x, 2, rw = TRUE)", "'rw' is not an argument"),
        ("y ~ poly(x, 1.5)", "whole number"),
        ("y ~ log(x, 2, 3)", "too many"),
        ("y ~ I(1 < x < 3)", "chained"),
        ("y ~ x:offset(z)", "offset"),
        ("y ~ x - zz", "no column named 'zz'"),
        ("y ~ I(x + c(1, 2))", "list cannot be combined"),
        ("y ~ mean(x)", "constant"),
        ("y ~ Q('x')", "backticks"),
    ],
)
def test_a_faulty_formula_is_explained(small, formula, message):
    with pytest.raises(rg.FormulaError, match=message):
        rg.lm(formula, small)


def test_an_error_points_at_its_place(auto):
    with pytest.raises(rg.FormulaError) as caught:
        rg.lm("mpg ~ weight + log(horsepwer)", auto)
    assert str(caught.value).splitlines() == [
        "no column named 'horsepwer'. Did you mean 'horsepower'?",
        "  mpg ~ weight + log(horsepwer)",
        "                     ^^^^^^^^^",
    ]


def test_the_response_among_the_terms_is_dropped_with_a_warning(small):
    with pytest.warns(rg.RegressWarning, match="right-hand side"):
        assert rg.lm("y ~ x + y", small).coef.index.tolist() == ["(Intercept)", "x"]
