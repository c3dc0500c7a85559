"""numpy's functions, formulaic's formulas and the user's own functions. R's are in reference/."""

import numpy as np
import pandas as pd
import pytest
from formulaic import Formula
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed


def column(expression, data, **env):
    return rg.model_matrix(f"~ {expression}", data, env=env).iloc[:, 1].tolist()


@pytest.mark.parametrize(
    "expression",
    [
        "x - np.min(x, 0)", "x - np.max(x, axis=0)", "x / np.std(x)", "x / np.std(x, ddof=1)",
        "x - np.median(x)", "x - np.quantile(x, 0.3)", "np.round(x / 8, 2)", "np.clip(x, None, 5)",
        "np.where(x > 3, x, z)", "np.maximum(x, z)", "np.arctan2(x, z)", "np.logaddexp(x, z)",
        "-x // 5", "-x % 5",
    ],
)  # fmt: skip
def test_numpy_means_what_numpy_means(small, expression):
    assert_allclose(column(f"I({expression})", small), eval(expression, {"np": np, **small}))


@pytest.mark.parametrize(
    "term",
    [
        "I(x - np.min(x, z))", "I(x - np.mean(x, 1))", "I(x - mean(x, 0.1))", "np.log(x, 2)",
        "C(g, contr.treatment('b'))", "C(g, contr.sum(4))", "I(x %in% seq(1, 9, 2, 3))",
        "MASS::ns(x, 2)", "stats::offset(x)", "poly(x, 2, coefs = 3)",
    ],
)  # fmt: skip
def test_an_argument_is_never_ignored(small, term):
    with pytest.raises(rg.RegressError):
        rg.model_matrix(f"~ {term}", small)


@pytest.mark.parametrize("day", [np.datetime64("2024-01-03"), pd.Timestamp("2024-01-03").date()])
def test_a_constant_may_be_a_date_or_a_logical(day):
    data = {"t": pd.date_range("2024", periods=4)}
    assert column("I((t >= day) == flag)", data, day=day, flag=np.False_) == [1, 1, 0, 0]


def test_a_constant_is_compared_in_the_precision_of_its_column():
    assert column("I(x == 0.1)", {"x": np.float32([0.1, 0.2])}) == [1, 0]


def test_text_and_factors_become_numbers_as_in_r():
    assert column('as.numeric(ifelse(hp == "?", NA, hp))', {"hp": ["130", "?", "95"]}) == [130, 95]
    unused = {"f": pd.Categorical(list("acd"), list("abcd"))}
    assert (column("as.numeric(factor(f))", unused), column("as.numeric(f)", unused)) == (
        [1, 2, 3],
        [1, 3, 4],
    )
    assert column("I(t %in% seq(0, 0.3, 0.1))", {"t": [0.1, 0.3, 0.5]}) == [1, 1, 0]


@pytest.mark.parametrize(
    "right",
    [
        "x * g + log(z)",
        "0 + g + {x + z}",
        "(x + z + w)**2",
        "C(w) + np.log(x)",
        "g / x",
        "I((x > 3) & (z < 8))",
        "bs(x, df=4)",
    ],
)
def test_a_formulaic_formula_spans_what_formulaic_makes_of_it(small, right):
    y, matrix = Formula(f"y ~ {right}").get_model_matrix(small)
    expected = matrix @ np.linalg.lstsq(matrix.astype(float), y.y, rcond=None)[0]
    assert_allclose(rg.lm(Formula(f"y ~ {right}"), small).fitted, expected.astype(float))


@pytest.mark.parametrize(
    "formula",
    [
        "y + z ~ x",
        "y ~ I(x ^ w)",
        "y ~ C(g, contr.treatment('b'))",
        "y ~ I((x > 3) + (z > 3))",
        "y ~ I(x & w)",
    ],
)
def test_what_formulaic_reads_otherwise_is_refused(small, formula):
    with pytest.raises(rg.FormulaError):
        rg.lm(Formula(formula), small)


class TestOwnFunctions:
    def test_a_function_sees_the_index(self):
        panel = mixed().sort_values("z")
        lagged = panel.assign(previous=panel.x.groupby(panel.g).shift())
        with pytest.warns(rg.RegressWarning, match="undefined in 3 rows"):
            fit = rg.lm("y ~ f(x)", panel, env={"f": lambda v: v.groupby(panel.g).shift()})
        assert_allclose(fit.coef, rg.lm("y ~ previous", lagged).coef)

    def test_a_result_in_another_order_is_matched_by_its_labels(self):
        data = mixed().set_axis(np.random.default_rng(0).permutation(300))
        for reorder in (pd.Series.sort_values, pd.Series.sort_index):
            assert column("f(x)", data, f=reorder) == data.x.tolist()

    @pytest.mark.parametrize(
        "values",
        [
            pd.Categorical([4, 6, 8], [8, 6, 4], ordered=True), pd.array([1, None, 3], "Int8"),
            pd.date_range("2024", periods=3, tz="Asia/Tokyo"), pd.to_timedelta([1, 2, 3], "h"),
            pd.period_range("2024-01", periods=3, freq="M"), np.array([True, False, True]),
            np.array([2**60, 1, 2]), pd.array(["a", None, "b"], "string"),
        ],
        ids=lambda values: str(values.dtype),
    )  # fmt: skip
    def test_a_function_sees_the_column_as_the_frame_holds_it(self, values):
        data, seen = pd.DataFrame({"x": values}, index=list("pqr")), []
        column("f(x)", data, f=lambda v: seen.append(v) or np.ones(len(v)))
        pd.testing.assert_series_equal(seen[0], data.x)

    @pytest.mark.parametrize(
        "function",
        [
            lambda x: x.fillna(x.mean()), lambda x: x.ffill(), lambda x: x.interpolate(),
            lambda x: x.fillna(0).clip(upper=x.quantile(0.99)), lambda x: (x == x.max()) * 1.0,
        ],
    )  # fmt: skip
    def test_a_rare_dependence_on_other_rows_is_noticed(self, function):
        data = mixed(400).assign(x=lambda d: d.x.mask(d.index == 7))
        fit = rg.lm("y ~ f(x)", data, env={"f": function})
        with pytest.raises(rg.DataError, match="other rows"):
            fit.predict(data[5:9])

    def test_the_codes_of_new_categories_are_those_of_the_fit(self):
        data = mixed().astype({"g": "category"})
        fit = rg.lm("y ~ f(g)", data, env={"f": lambda g: g.cat.codes})
        assert_allclose(
            fit.predict({"g": pd.Categorical(["c"])}), fit.fitted[data.g == "c"].iloc[0]
        )

    def test_a_function_may_take_an_expression_and_give_columns_or_labels(self):
        data, env = mixed(), {
            "powers": lambda v, each: np.power.outer(v.to_numpy(), each),
            "band": lambda v: np.where(v > 5, "high", "low"),
        }  # fmt: skip
        fit = rg.lm("y ~ powers(x / 2, c(1, 2)) + band(z)", data, env=env)
        plain = rg.lm("y ~ I(x / 2) + I(x^2 / 4) + I(z <= 5)", data)
        assert_allclose(fit.coef, plain.coef)
        assert_allclose(fit.predict(data[:9]), plain.fitted[:9])

    def test_a_result_of_groupby_is_matched_by_its_labels(self):
        data = mixed()
        found = column("f(x, g)", data, f=lambda x, g: x.groupby(g).apply(lambda v: 2 * v))
        assert found == (2 * data.x).tolist()

    def test_a_function_whose_global_has_changed_is_refused(self, small):
        knot = [3]
        fit = rg.lm("y ~ hinge(x)", small, env={"hinge": lambda x: (x - knot[0]).clip(lower=0)})
        knot[0] = 6
        with pytest.raises(rg.DataError, match="no longer gives"):
            fit.predict(small)


@pytest.mark.parametrize(
    ("term", "in_r"),
    [
        ("as.character(big)", "150000 1e+05 2e+05 30000"),
        ("factor(as.character(big))", "150000 1e+05 2e+05 30000"),
        ("factor(as.integer(big))", "30000 100000 150000 200000"),
        ("factor(as.integer(big) + 0)", "30000 1e+05 150000 2e+05"),
        ("as.character(as.integer(big))", "100000 150000 200000 30000"),
        ("paste(as.integer(big))", "100000 150000 200000 30000"),
        ("factor(nullable)", "30000 100000 150000"),
        ('relevel(factor(big), "2e+05")', "2e+05 30000 1e+05 150000"),
        ("factor(big, exclude = 30000)", "1e+05 150000 2e+05"),
        ("factor(big, levels = c(2e+05, 1e+05, 30000, 150000))", "2e+05 1e+05 30000 150000"),
        ("factor(big > 1e+05, labels = c(1e+05, 2e+05))", "1e+05 2e+05"),
    ],
)
def test_converted_numbers_have_r_s_labels(term, in_r):
    big = [1e5, 15e4, 2e5, 3e4] * 2
    data = pd.DataFrame({"big": big, "nullable": pd.array([1e5, 15e4, None, 3e4] * 2, "Int64")})
    assert list(rg.model_matrix(f"~ 0 + {term}", data)) == [term + each for each in in_r.split()]


@pytest.mark.parametrize("test", ["as.character(big) == 2e5", "factor(big) == '2e+05'"])
def test_a_converted_number_equals_both_of_its_spellings(test):
    assert rg.model_matrix(f"~ I({test})", {"big": [1e5, 2e5]}).iloc[:, 1].tolist() == [0, 1]


@pytest.mark.parametrize("spline", ["ns", "bs"])
def test_an_empty_list_of_knots_leaves_them_to_df(spline):
    data = {"x": np.arange(20.0) ** 2}
    plain = rg.model_matrix(f"~ {spline}(x, df = 5)", data)
    empty = rg.model_matrix(f"~ {spline}(x, df = 5, knots = c())", data)
    np.testing.assert_array_equal(empty, plain)
