import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

DATA = mixed()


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
    assert fit.means("g").round(2).notes == fit.means("g").notes


def test_what_cannot_be_estimated_is_nan():
    fit = rg.lm("y ~ g * h", DATA[(DATA.g != "c") | (DATA.h == "lo")])
    with pytest.warns(rg.RegressWarning, match="cannot estimate 1 mean"):
        assert fit.means("g")["Estimate"].isna().tolist() == [False, False, True]


def test_dates_may_be_held_fixed_or_be_levels():
    data = DATA.assign(day=pd.Timestamp("2024") + pd.to_timedelta(DATA.w, "D"))
    fit, new = rg.lm("y ~ g + day", data), {"g": list("abc"), "day": data.day.min()}
    assert_allclose(fit.means("g", at={"day": "2024-01-02"})["Estimate"], fit.predict(new))
    assert_allclose(
        rg.lm("y ~ C(day)", data).means("day")["Estimate"], data.groupby("day").y.mean()
    )


@pytest.mark.parametrize("call", ["means", "pairwise", "average_predictions"])
def test_at_chooses_among_the_levels_however_the_factor_is_named(call):
    ask = getattr(rg.lm("y ~ C(w) + x", DATA), call)
    pd.testing.assert_frame_equal(ask("C(w)", at={"w": [1, 3]}), ask("w", at={"w": [1, 3]}))
