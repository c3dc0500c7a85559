"""Average effects of binomial counts, and of i()."""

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
