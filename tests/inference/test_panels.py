import pandas as pd
import pytest

import regress as rg
from regress.inference import panels
from tests.inference.panel import panel

NW, DK = rg.newey_west(2, by="g", time="t"), rg.driscoll_kraay(2, time="t")


@pytest.mark.parametrize(
    ("formula", "vcov", "expected"),
    [
        ("y ~ x + v", NW, 0.09723293651),
        ("y ~ x + v", DK, 0.0817815235),
        ("y ~ x + v | g + t", NW, 0.07629216037),
        ("y ~ x + v | g + t", DK, 0.07168996075),
        ("y ~ x + v | g", rg.newey_west(by="g", time="t"), 0.07461379692),
        ("y ~ x + v | t", rg.driscoll_kraay(time="t"), 0.1035243818),
    ],
)
def test_errors_are_fixests_in_any_order_of_rows_and_any_calendar(formula, vcov, expected):
    d = panel().sample(frac=1, random_state=0)
    months = pd.to_datetime({"year": 2020, "month": d.t - 2000, "day": 1})
    for times in d.t, 5 * d.t, months:
        fit = rg.lm(formula, d.assign(t=times), vcov=vcov)
        assert (fit.se["x"], fit.test("x").df[1]) == pytest.approx((expected, 11))


def test_weights_and_glms_are_fixests():
    assert rg.lm("y ~ x + v | g", panel(), weights="w", vcov=NW).se["x"] == pytest.approx(
        0.07245033596
    )
    for formula, vcov, expected in ("k ~ x + v | g", DK, 0.06985716), ("k ~ x + v", NW, 0.06773861):
        assert rg.glm(formula, panel(), family="poisson", vcov=vcov).se["x"] == pytest.approx(
            expected, 1e-4
        )


def test_blocks_cut_no_unit(monkeypatch):
    d = pd.concat(
        [panel().assign(g=lambda d, k=k: d.g + 9 * k) for k in range(8)], ignore_index=True
    )
    whole = rg.lm("y ~ x", d, vcov=NW).se
    monkeypatch.setattr(panels, "BLOCK_CELLS", 1)
    assert rg.lm("y ~ x", d, vcov=NW).se.tolist() == pytest.approx(whole.tolist())


def test_a_file_repeats_them(tmp_path):
    (fit := rg.lm("y ~ x | g", panel(), vcov=NW)).save(tmp_path / "fit")
    assert rg.load(tmp_path / "fit").update(data=panel()).se.equals(fit.se)


@pytest.mark.parametrize(
    ("change", "vcov", "message"),
    [
        ({}, rg.newey_west(2, time="t"), "two rows at one time"),
        ({}, rg.driscoll_kraay(12, time="t"), "at most 11"),
        ({"t": 1}, DK, "two times"),
        ({"t": lambda d: d.t.where(d.index > 0)}, DK, "t is missing"),
        ({"t": "a"}, DK, "time must be"),
    ],
)
def test_what_is_refused(change, vcov, message):
    with pytest.raises(rg.RegressError, match=message):
        rg.lm("y ~ x", panel().assign(**change), vcov=vcov)


@pytest.mark.parametrize("vcov", [NW, DK])
@pytest.mark.parametrize(("absorbed", "dummies"), [("g", "C(g)"), ("g[v]", "C(g) * v")])
def test_averages_over_absorbed_effects_have_the_errors_of_dummies(vcov, absorbed, dummies):
    d = panel().sample(frac=0.9, random_state=0)
    fits = [
        rg.glm(formula, d, family="poisson", vcov=vcov)
        for formula in (f"k ~ x | {absorbed}", f"k ~ x + {dummies}")
    ]
    found, expected = (fit.average_effects("x").iloc[0].tolist() for fit in fits)
    assert found[:2] == pytest.approx(expected[:2], 1e-4)
