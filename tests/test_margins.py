"""Means and effects against predictions made by hand. emmeans' answers are in reference/."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

DATA = mixed()


@pytest.fixture(scope="module")
def fit():
    return rg.lm("y ~ g * (x + I(x^2)) + h * log(z) + g:h + offset(u)", DATA, weights="w")


def test_means_average_the_predictions_of_equal_cells_at_the_plain_means(fit):
    cells = pd.MultiIndex.from_product([list("abc"), ["lo", "hi"]], names=["g", "h"]).to_frame()
    predicted = fit.predict(cells.assign(**DATA[["x", "z", "u"]].mean()), interval="confidence")
    assert_allclose(fit.means("g")["Estimate"], predicted["fit"].groupby("g").mean())
    assert_allclose(fit.means("h", by="g")[["Estimate", "lwr", "upr"]], predicted)
    assert fit.means(["h", "g"]).index.names == ["h", "g"]
    assert fit.means("x", at={"x": [1, 2], "g": "a"}).index.tolist() == [1, 2]


def test_the_display_says_what_was_averaged_fixed_and_hidden(fit):
    for text in (
        str(fit.means("g", vcov="HC1")),
        fit.means("g", vcov="HC1")._repr_html_(),
        rg.Table(fit.means("g", vcov="HC1")).to_latex(),
    ):
        assert all(
            part in text for part in ("Averaged over the levels of h", "x = ", "HC1", "Caution")
        )
    assert "Caution" not in str(fit.pairwise("g", by="h", at={"x": 5}))
    assert type(fit.means("g").round(2)) is pd.DataFrame


@pytest.mark.parametrize("adjust", ["none", "bonferroni", "sidak", "holm"])
def test_adjustments_follow_their_rules(adjust):
    fit = rg.lm("y ~ x + g", DATA.assign(y=DATA.u))
    plain = np.array([fit.test(each).p_value for each in ("gb", "gc", "gc = gb")])
    holm = np.maximum.accumulate(np.sort(plain) * [3, 2, 1])[plain.argsort().argsort()]
    expected = {"none": plain, "bonferroni": 3 * plain, "sidak": 1 - (1 - plain) ** 3, "holm": holm}
    assert_allclose(fit.pairwise("g", adjust=adjust)["p adj"], np.minimum(expected[adjust], 1))


def test_what_cannot_be_estimated_is_nan():
    fit = rg.lm("y ~ g * h", DATA[(DATA.g != "c") | (DATA.h == "lo")])
    with pytest.warns(rg.RegressWarning, match="cannot estimate 1 mean"):
        assert fit.means("g")["Estimate"].isna().tolist() == [False, False, True]


def test_average_effects_are_averages_of_differences(fit):
    def mean(**changes):
        return fit.predict(DATA.assign(**changes)).mean()

    expected = [
        mean(g="b") - mean(g="a"), mean(g="c") - mean(g="a"),
        (mean(x=DATA.x + 1e-4) - mean(x=DATA.x - 1e-4)) / 2e-4, mean(h="hi") - mean(h="lo"),
        (mean(z=DATA.z + 1e-4) - mean(z=DATA.z - 1e-4)) / 2e-4,
    ]  # fmt: skip
    effects = fit.average_effects()
    assert effects.index.tolist() == ["g: b-a", "g: c-a", "x", "h: hi-lo", "z"]
    assert_allclose(effects["Estimate"], expected, rtol=1e-6)


def test_a_number_of_zeros_and_ones_is_compared_like_a_factor():
    data = DATA.assign(b=(DATA.h == "hi") * 1)
    fits = (rg.lm(f"y ~ {name} * z", data).average_effects(name) for name in "bh")
    assert_allclose(*fits)


def test_an_offset_adds_its_slope_to_the_average_effect():
    fit = rg.lm("y ~ z + offset(log(z))", DATA)
    assert fit.average_effects("z").iloc[0, 0] == pytest.approx(fit.coef["z"] + (1 / DATA.z).mean())


@pytest.mark.parametrize("name", ["w", "C(w)"])
def test_a_factor_made_of_numbers_is_compared_with_its_own_baseline(name):
    fit = rg.lm("y ~ x + C(w)", DATA, contrasts={"C(w)": "contr.SAS"})
    assert_allclose(fit.average_effects(name).iloc[:, :2], fit.summary().coefficients.iloc[2:, :2])


def test_an_average_effect_does_not_depend_on_the_coding():
    fits = (rg.lm("y ~ x + g", DATA, contrasts=each) for each in (None, {"g": "contr.helmert"}))
    assert_allclose(*(fit.average_effects("g") for fit in fits))


def test_dates_may_be_held_fixed_or_be_levels():
    data = DATA.assign(day=pd.Timestamp("2024") + pd.to_timedelta(DATA.w, "D"))
    fit, new = rg.lm("y ~ g + day", data), {"g": list("abc"), "day": data.day.min()}
    assert_allclose(fit.means("g", at={"day": "2024-01-02"})["Estimate"], fit.predict(new))
    assert_allclose(
        rg.lm("y ~ C(day)", data).means("day")["Estimate"], data.groupby("day").y.mean()
    )


def test_a_ratio_has_the_error_of_the_delta_method():
    fit = rg.lm("y ~ x * z", DATA, vcov="HC1")
    a, b = fit.coef[["x", "x:z"]]
    gradient = np.array([0, 1 / b, 0, -a / b**2])
    assert_allclose(
        fit.estimate("x / z:x").iloc[0, :2], [a / b, np.sqrt(gradient @ fit.vcov() @ gradient)]
    )


def test_hypotheses_as_people_type_them():
    fit = rg.lm("y ~ z * g", DATA)
    forms = [["z:gb = z:gc = 0"], ["g:z"], [["gb:z = 0", "gc:z"]], [np.eye(6)[4:]]]
    assert_allclose(
        [fit.test(*form).statistic for form in forms], fit.anova().table.loc["z:g", "F value"]
    )
    assert fit.test([[0, 1, 0, 0, 0, 0]], rhs=[2]).statistic == pytest.approx(
        fit.test("z = 2").statistic
    )
    labelled = fit.test(pd.Series({"z:gb": 2, "z": -1})).statistic
    assert labelled == pytest.approx(fit.test("2 * z:gb = z").statistic)
    assert fit.confint("g:z").index.tolist() == ["z:gb", "z:gc"]


def test_a_loaded_model_has_the_same_means(fit, tmp_path):
    fit.save(tmp_path / "model.json")
    loaded = rg.load(tmp_path / "model.json")
    for call in ("means('g', by='h')", "pairwise('h')", "slopes('x')", "estimate('exp(x)')"):
        assert eval(f"loaded.{call}", {"loaded": loaded}).equals(eval(f"fit.{call}", {"fit": fit}))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("means('x')", "x is numeric in this model"),
        ("means('gg')", "not one variable"),
        ("means('g', by='g')", "none twice"),
        ("means('g', at={'k': 1})", "no column named 'k'"),
        ("means('g', at={'h': 'mid'})", "new level 'mid'"),
        ("means('g', at={'z': -1})", "undefined"),
        ("slopes('g')", "no slope"),
        ("estimate('x = 1')", "use test"),
        ("estimate('g')", "several coefficients"),
        ("test('x * x')", "use estimate"),
    ],
)
def test_a_question_without_an_answer_is_explained(fit, call, message):
    with pytest.raises(rg.RegressError, match=message):
        eval(f"fit.{call}", {"fit": fit})


def test_a_narrow_terminal_shows_every_column(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    effects = rg.lm("y ~ x * g", DATA).average_effects()
    with pd.option_context("display.max_columns", 0):
        assert "Pr(>|t|)" not in repr(pd.DataFrame(effects))
        assert all(heading in repr(effects) for heading in effects.columns)
