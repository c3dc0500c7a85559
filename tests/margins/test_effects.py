"""Average effects, against predictions made by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

DATA = mixed()


@pytest.mark.parametrize("link", ["logit", "cloglog"])
def test_counts_and_shares_give_the_effects_of_single_trials(link):
    counts = DATA[:40].assign(n=lambda d: d.k**2 + 2, s=lambda d: d.n // (d.w + 1))
    trials = counts.loc[counts.index.repeat(counts.n)]
    trials = trials.assign(won=(trials.groupby(level=0).cumcount() < trials.s) * 1)
    single, *others = (
        rg.glm(f"{left} ~ x * h", data, family="binomial", link=link, weights=weights)
        for left, data, weights in (
            ("won", trials.reset_index(), None),
            ("cbind(s, n - s)", counts, None),
            ("I(s / n)", counts, "n"),
        )
    )
    for fit in others:
        assert_allclose(fit.average_effects(), single.average_effects(), rtol=1e-3)
        assert "the trials in the 40 rows" in str(fit.average_effects())


def test_large_cells_decide_the_sign():
    data = pd.DataFrame({"device": list("aabbcc"), "arm": ["ctl", "new"] * 3})
    data["s"], data["n"] = [1000, 1100, 30, 20, 8, 2], [10000, 10000, 300, 300, 40, 40]
    frame = pytest.importorskip("dask.dataframe").from_pandas(data, npartitions=2)
    effect = rg.glm("cbind(s, n - s) ~ device * arm", frame, family="binomial").average_effects(
        "arm"
    )
    assert_allclose(effect.iloc[0, :2], [0.008123791, 0.004251984], rtol=1e-4)


@pytest.mark.parametrize("other", ["x", "i(g, x)", "I(x * (g == 'a'))"])
@pytest.mark.parametrize("term", ["i(g, ref = 'b')", "relevel(factor(g), 'b')"])
def test_levels_are_compared_with_the_reference(term, other):
    fit = rg.lm(f"y ~ {term} + {other}", DATA)
    a, b, c = (fit.predict(DATA.assign(g=level)).mean() for level in "abc")
    effects = fit.average_effects("g")["Estimate"]
    assert effects.to_dict() == pytest.approx({"g: a-b": a - b, "g: c-b": c - b})


def test_the_number_in_i_has_a_slope():
    indicators, crossed = (rg.lm(f"y ~ g + {term}", DATA) for term in ("i(g, x)", "g:x"))
    assert_allclose(indicators.slopes("x"), crossed.slopes("x"))
    assert_allclose(indicators.average_effects(), crossed.average_effects())
    assert np.isfinite(indicators.slopes("x")).all(axis=None)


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


def test_a_model_without_predictors_has_no_effects_in_any_group():
    effects = rg.lm("y ~ 1", DATA).average_effects(by="g")
    assert (len(effects), effects.index.names) == (0, ["g", "effect"])
