import contextlib

import numpy as np
import pandas as pd
import pytest

import regress as rg
from tests.inference.panel import panel

KINDS = ["classical", "HC1", rg.cluster("g"), rg.cluster("g", type="CR2")]


def weak(seed, strength=0.1):
    z, u, e = np.random.default_rng(seed).normal(size=(3, 100))
    return {"z": z, "x": strength * z + u, "y": 0.95 * u + 0.3 * e}


@pytest.mark.parametrize("vcov", KINDS)
@pytest.mark.parametrize("absorb", [None, "t"])
@pytest.mark.parametrize("excluded", [["z"], ["z", "z2"]])
def test_the_ends_are_where_the_instruments_begin_to_matter(vcov, absorb, excluded):
    d, options = panel(), {"vcov": vcov, "absorb": absorb, "weights": "w"}
    right = " + ".join(["v", *excluded])
    iv = rg.ivreg(f"y ~ v + x | {right}", d, **options)
    (ends,) = iv.confint("x", method="anderson-rubin", level=0.9).to_numpy()
    for end in ends:
        reduced = rg.lm(f"left ~ {right}", d.assign(left=d.y - end * d.x), **options)
        assert reduced.test(excluded).p_value == pytest.approx(0.1)


def test_weak_instruments_give_two_rays_or_the_whole_line_and_hold_the_level():
    shapes, missed, usual = set(), 0, 0
    for seed in range(200):
        iv = rg.ivreg("y ~ x | z", weak(seed, 0.05))
        ends = iv.confint(method="anderson-rubin").to_numpy()
        shapes.add((len(ends), int(np.isinf(ends).sum())))
        missed += not (ends.prod(axis=1) < 0).any()
        usual += iv.p_values["x"] < 0.05
    assert shapes == {(1, 0), (1, 2), (2, 2)}
    assert 3 <= missed <= 17
    assert usual >= 28


def test_instruments_that_disagree_leave_no_value():
    iv = rg.ivreg("I(y + 9 * z2) ~ x | z + z2", panel())
    with pytest.warns(rg.RegressWarning, match="empty"):
        assert iv.confint(method="anderson-rubin").isna().all(axis=None)


@pytest.mark.parametrize("vcov", KINDS)
def test_the_effective_f_is_its_definition_and_is_saved(vcov, tmp_path):
    d, names = panel(), ["z", "z2"]
    first = rg.lm("x ~ z + z2 + v", d, vcov=vcov)
    z = np.array([rg.lm(f"{name} ~ v", d).residuals for name in names])
    effects, spread = first.coef[names].to_numpy(), first.vcov().loc[names, names].to_numpy()
    (iv := rg.ivreg("y ~ x + v | z + z2 + v", d, vcov=vcov)).save(tmp_path / "iv")
    expected = effects @ z @ z.T @ effects / np.trace(spread @ z @ z.T)
    assert iv.effective_f == pytest.approx(expected)
    assert rg.load(tmp_path / "iv").effective_f == pytest.approx(expected)


def test_what_is_refused():
    with pytest.raises(rg.RegressError, match="one endogenous"):
        rg.ivreg("y ~ x + v | z + z2", panel()).confint(method="anderson-rubin")
    with pytest.raises(rg.RegressError, match="only the endogenous x"):
        rg.ivreg("y ~ x + v | z + v", panel()).confint("v", method="anderson-rubin")


@pytest.mark.parametrize("strength", [0.05, 1])
def test_a_summary_of_weak_instruments_names_the_sound_interval(strength):
    iv = rg.ivreg("y ~ x | z", weak(0, strength))
    assert ("anderson-rubin" in str(iv.summary(vcov="HC1"))) == (strength < 1)
    assert ("anderson-rubin" in iv.summary()._repr_html_()) == (strength < 1)
    assert "anderson-rubin" not in str(iv.summary())


@pytest.mark.filterwarnings("ignore:some standard errors")
def test_a_value_that_two_way_clusters_cannot_test_is_not_taken_for_rejected():
    answered = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        data = pd.DataFrame(random.normal(size=(200, 4)), columns=["z1", "z2", "u", "v"])
        data = data.assign(a=np.arange(200) // 10, b=np.arange(200) % 10, x=data.u + data.v)
        vcov = rg.cluster("a", "b")
        fit = rg.ivreg("y ~ x | z1 + z2", data.assign(y=data.x + data.u), vcov=vcov)
        with contextlib.suppress(rg.RegressError):
            fit.confint(method="anderson-rubin")
            answered += 1
            for b in (-100, -5, 0, 1.5, 2.5, 5, 100):
                reduced = rg.lm("r ~ z1 + z2", data.assign(r=(1 - b) * data.x + data.u), vcov=vcov)
                assert (np.linalg.eigvalsh(reduced.vcov().iloc[1:, 1:].fillna(0)) > 0).all()
    assert 5 < answered < 40
