import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import regress as rg
from tests.across.awkward import random_model
from tests.simulate import outcomes

pytestmark = pytest.mark.filterwarnings("ignore:the data are separated")


def table(*counts):
    cells = [(g, y, n) for g, row in zip("abc", counts, strict=False) for y, n in enumerate(row)]
    return pd.DataFrame([(g, y) for g, y, n in cells for _ in range(n)], columns=["g", "y"])


def test_an_empty_cell_has_an_infinite_estimate_and_the_rest_their_limits():
    with pytest.warns(rg.RegressWarning, match="separated.*'g'"):
        fit = rg.multinom("y ~ g", table([9, 6, 3], [4, 8, 0]))
    assert_allclose(fit.coef, [np.log(6 / 9), np.log(3), np.log(3 / 9), -np.inf])
    variances = [1 / 9 + 1 / 6, 1 / 9 + 1 / 6 + 1 / 4 + 1 / 8, 1 / 9 + 1 / 3, np.nan]
    assert_allclose(fit.se**2, variances, 1e-5)
    assert fit.estimate("2:gb")["Estimate"].item() == -np.inf
    with pytest.raises(rg.RegressError, match="no Wald test"):
        fit.test("g")
    assert fit.check().flagged == ["Separation"]


@pytest.mark.parametrize("saved", [False, True])
def test_classes_that_run_off_together_keep_their_odds(saved, tmp_path):
    fit = rg.multinom("y ~ g", table([9, 6, 3], [0, 8, 2]))
    fit.save(tmp_path / "fit.json")
    fit = rg.load(tmp_path / "fit.json") if saved else fit
    assert fit.coef[["1:gb", "2:gb"]].tolist() == [np.inf, np.inf]
    assert fit.estimate("1:gb - 2:gb")["Estimate"].item() == pytest.approx(np.log(2))
    found, error = fit.predict({"g": ["b"]}, se_fit=True), np.sqrt(0.8 * 0.2 / 10)
    assert_allclose(found.iloc[0], [0, 0.8, 0.2, np.nan, error, error], 1e-5)
    assert_allclose(fit.means("g").loc["b"].iloc[:, :2].T.to_numpy().ravel(), found.iloc[0], 1e-5)


def test_the_interval_of_an_infinite_estimate_has_one_end():
    data = table([9, 6, 3], [4, 8, 0])
    fit = rg.multinom("y ~ g", data)
    low, high = fit.confint("2:gb").iloc[0]

    def deviance(b):
        eta = np.array([[0, b[0], b[1]], [0, b[2], b[1] + high]])
        return -2 * (np.array([[9, 6, 3], [4, 8, 0]]) * special.log_softmax(eta, axis=1)).sum()

    assert low == -np.inf
    assert optimize.minimize(deviance, [0, 0, 0]).fun - fit.deviance == pytest.approx(3.84146, 1e-4)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_a_level_all_in_the_top_class_leaves_the_fit_of_the_others(link):
    data = table([9, 6, 3], [4, 8, 5], [0, 0, 6])
    fit, rest = (rg.polr("y ~ g", d, link=link) for d in (data, data[data.g != "c"]))
    assert fit.coef["gc"] == np.inf
    assert_allclose([fit.coef.drop("gc"), fit.se.drop("gc")], [rest.coef, rest.se], 1e-5)
    assert_allclose(fit.confint().drop("gc"), rest.confint(), 1e-5)
    assert fit.predict({"g": ["c"]}).iloc[0].tolist() == [0, 0, 1]


@pytest.mark.parametrize("function", [rg.multinom, rg.polr])
def test_complete_separation(function):
    data = pd.DataFrame({"x": 1e6 + np.arange(12), "y": np.arange(12) // 4})
    fit = function("y ~ x", data)
    assert fit.deviance == 0
    assert np.isinf(fit.coef).all()
    assert fit.predict(type="class").astype(int).tolist() == data.y.tolist()


@pytest.mark.parametrize("function", [rg.multinom, rg.polr])
def test_two_classes_are_separated_as_in_glm(function):
    data = outcomes(120).assign(won=lambda d: d.won.astype(int) * (d.g != "c"))
    fit, logit = function("won ~ x + g", data), rg.glm("won ~ x + g", data, family="binomial")
    slopes = slice(1, None) if function is rg.multinom else slice(-1)
    assert_allclose(fit.confint()[slopes], logit.confint()[1:], 1e-3)
    assert_allclose(fit.drop1().table, logit.drop1().table, 1e-5)


def test_partitions_find_the_same_limit():
    data = table([9, 6, 3], [0, 8, 2])
    frame = pytest.importorskip("dask.dataframe").from_pandas(data, npartitions=2)
    assert_allclose(rg.multinom("y ~ g", frame).coef, rg.multinom("y ~ g", data).coef)


@pytest.mark.parametrize("function", [rg.multinom, rg.polr])
def test_a_chance_in_which_infinite_estimates_cancel_is_unknown(function, tmp_path):
    data = table([9, 6, 3], [7, 0, 0], [0, 0, 4]).eval("b = g == 'b'").eval("c = g == 'c'")
    data["h"] = data.index % 2 == 0
    (fit := function("y ~ I(b * 1) + I(c * 1)", data)).save(tmp_path / "fit.json")
    new = {"b": [False, True, False, True], "c": [False, False, True, True]}
    for each in fit, rg.load(tmp_path / "fit.json"):
        with pytest.warns(rg.RegressWarning, match="NaN"):
            found = each.predict(new)
        assert_allclose(found[:3], [[1 / 2, 1 / 3, 1 / 6], [1, 0, 0], [0, 0, 1]], atol=1e-9)
        assert found.iloc[3].isna().all()
    chances = function("y ~ g + h", data).means("h")["Estimate"]  # each level's are known
    assert_allclose(chances.groupby("h").sum(), 1, equal_nan=False)


@pytest.mark.parametrize("seed", range(3))
def test_the_odds_of_two_classes_that_a_level_lacks_have_no_sign(seed):
    data = table([9, 6, 3], [4, 8, 5], [0, 1, 0])
    data["x"] = np.random.default_rng(seed).normal(size=len(data))
    coef = rg.multinom("y ~ x + g", data).coef
    assert_allclose(coef[["1:gc", "2:gc"]], [np.inf, np.nan])


def test_lone_rows_that_run_off_while_the_steps_look_still_are_separated():
    # In each of gc:s and gr:s there is one row, of the lowest class.
    fit = random_model(np.random.default_rng(20265), "cloglog polr", False).fit()
    assert fit.coef[["gc:s", "gr:s"]].tolist() == [-np.inf, -np.inf]


def test_a_chance_that_has_not_quite_underflowed_has_no_error_either():
    data = pd.DataFrame({"x": [-3, -2, -1, 1, 2, 3.0], "y": list("aaabbb")})
    found = rg.multinom("y ~ x", data).predict({"x": np.linspace(-1, 1, 100)}, se_fit=True)
    assert found["fit"].stack().between(0, 1e-20, "neither").any()
    assert found["se.fit"].isna().all(axis=None)
