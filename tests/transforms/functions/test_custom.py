import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.columns import column
from tests.simulate import mixed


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
