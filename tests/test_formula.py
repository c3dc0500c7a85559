import formulaic
import pytest

import regress as rg
from regress.formula.parser import parse
from regress.formula.terms import expand_over, sides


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


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("np.log(x)", "log(x)"),
        ("I(x // 5 + x % 3)", "I(x %/% 5 + x %% 3)"),
        ("poly(x, 2, raw=True)", "poly(x, 2, raw = TRUE)"),
        ("bs(x, knots=[4, 8])", "bs(x, knots = c(4, 8))"),
        ("np.where(x > 3, z, 0)", "ifelse(x > 3, z, 0)"),
        ("np.clip(x, 3, 9)", "pmin(pmax(x, 3), 9)"),
        ("I((x - np.mean(x)) / np.std(x, ddof=1))", "scale(x)"),
    ],
)
def test_python_spellings_mean_the_same(small, python, r):
    assert rg.lm(f"y ~ {python}", small).coef.tolist() == pytest.approx(
        rg.lm(f"y ~ {r}", small).coef.tolist()
    )


def test_a_formulaic_formula_is_accepted(small):
    data = small.rename(columns={"z": "a b"})
    fit = rg.lm(formulaic.Formula("y ~ 0 + x * `a b` + {w**2}"), data)
    assert fit.coef.equals(rg.lm("y ~ 0 + x * `a b` + I(w**2)", data).coef)


def test_the_response_among_the_terms_is_dropped_with_a_warning(small):
    with pytest.warns(rg.RegressWarning, match="right-hand side"):
        assert rg.lm("y ~ x + y", small).coef.index.tolist() == ["(Intercept)", "x"]


class TestScope:
    def test_the_callers_constants_and_functions_are_found(self, small):
        power = 2  # noqa: F841

        def shifted(values, by):
            return values + by

        fit = rg.lm("y ~ I(shifted(x, by=1)^power)", small)
        assert fit.rss == pytest.approx(rg.lm("y ~ I((x + 1)^2)", small).rss)

    def test_an_imported_function_does_not_hide_a_built_in(self, small):
        from math import log  # noqa: F401

        assert rg.lm("y ~ log(x)", small).rss == rg.lm("y ~ np.log(x)", small).rss

    def test_a_function_in_env_hides_a_built_in(self, small):
        assert rg.lm("y ~ log(x)", small, env={"log": lambda x: x}).rss == rg.lm("y ~ x", small).rss

    @pytest.mark.parametrize(
        "term", ["open(x)", "eval('1')", "__import__('os')", "np.load('f')", "x.sum()", "rg.lm(x)"]
    )
    def test_an_empty_env_reaches_only_built_ins(self, small, term):
        with pytest.raises(rg.FormulaError, match="no function named"):
            rg.lm(f"y ~ x + {term}", small, env={})

    @pytest.mark.parametrize("term", ["v", "I(x * v)"])
    def test_the_scope_never_supplies_a_column(self, small, term):
        with pytest.raises(rg.FormulaError, match=r"no column named 'v'|Add it to the data"):
            rg.lm(f"y ~ {term}", small, env={"v": small.z.to_numpy()})


class TestHierarchy:
    @pytest.mark.parametrize(
        ("typed", "fitted"),
        [("x:z", "x * z"), ("x:g + w - 1", "x * g + w - 1"), ("x:g - x", "x * g - x")],
    )
    def test_missing_margins_are_added_and_shown(self, small, typed, fitted):
        with pytest.warns(rg.HierarchyWarning) as caught:
            fit = rg.lm(f"y ~ {typed}", small, hierarchy="add")
        assert caught[0].filename == __file__
        assert f"y ~ {fitted}" in repr(fit)
        assert fit.coef.equals(rg.lm(f"y ~ {fitted}", small).coef)

    @pytest.mark.parametrize("right", ["g/x", "g:h", "x * g - x"])
    def test_dummies_can_stand_for_a_margin(self, small, right):
        assert rg.lm(f"y ~ {right}", small, hierarchy="error").formula == f"y ~ {right}"

    def test_a_subtracted_margin_is_an_error(self, small):
        with pytest.raises(rg.HierarchyError, match="subtracts"):
            rg.lm("y ~ x * z - x", small)
        with pytest.raises(rg.HierarchyError, match="subtracts"):
            rg.lm("y ~ x * z", small).update(". ~ . - x")

    @pytest.mark.parametrize("right", ["treat:post + C(unit) + C(time)", "x + z + I(x - 3):z"])
    def test_a_margin_that_other_terms_span_is_present(self, small, right):
        data = small.assign(unit=small.index // 3, time=small.index % 3)
        data = data.assign(treat=(data.unit > 1) * 1, post=(data.time > 1) * 1)
        fit = rg.lm(f"y ~ {right}", data)
        assert fit.coef.equals(fit.update(hierarchy="off").coef)
        path = rg.subsets(fit.formula, data)  # no model of a search loses what spans the margins
        assert [path.model(size).formula.count(":") for size in range(4)] == [0, 0, 0, 1]

    def test_the_default_is_a_refusal_with_both_cures(self, small):
        with pytest.raises(rg.HierarchyError, match=r'"y ~ x \* z".*hierarchy="off"'):
            rg.lm("y ~ x:z", small)
        assert rg.lm("y ~ x:z", small, hierarchy="off").rank == 2
