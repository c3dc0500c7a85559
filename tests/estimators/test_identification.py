"""Event studies: units that are never treated, and paths that the data cannot identify."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import held_as, staggered

STAGGERED = staggered()
ALL_TREATED = STAGGERED.dropna()
FITTERS = {
    "lm": lambda right, data: rg.lm(f"y ~ {right}", data),
    "glm": lambda right, data: rg.glm(f"k ~ {right}", data, family="poisson"),
}


@pytest.mark.parametrize("where", ["memory", "dask"])
def test_units_that_are_never_treated_need_no_event_time(where, tmp_path):
    fit = rg.lm("y ~ i(rel, treated, ref = -1) | id + t", held_as(where, STAGGERED))
    filled = rg.lm("y ~ i(rel, ref = -1) | id + t", STAGGERED.fillna(-1))
    assert fit.nobs == 240
    assert fit.coef["rel::0:treated"] == pytest.approx(0.7405661)  # fixest's
    assert_allclose(fit.coef, filled.coef)
    fit.save(tmp_path / "model.json")
    for model in (fit, rg.load(tmp_path / "model.json")):
        for new in (STAGGERED, STAGGERED.fillna(-1000), STAGGERED[160:].assign(rel=None)):
            assert_allclose(model.predict(new), filled.fitted[new.index])


def test_treated_rows_still_need_an_event_time():
    data = STAGGERED.assign(rel=STAGGERED.rel.mask(STAGGERED.index == 2))
    fit = rg.lm("y ~ i(rel, treated == 1)", data)
    assert fit.nobs == 239
    assert fit.predict(data).isna().tolist() == (data.index == 2).tolist()
    assert rg.lm("y ~ i(rel, treated)", STAGGERED, na_action="fail").nobs == 240
    with pytest.raises(rg.DataError, match="new level '9'"):
        fit.predict({"rel": [9], "treated": [1]})


@pytest.mark.parametrize("effects", ["| id + t", "+ C(id) + C(t)"])
@pytest.mark.parametrize("name", FITTERS)
def test_a_path_that_is_not_identified_is_nan(name, effects, tmp_path):
    with pytest.warns(rg.RegressWarning, match=r"cannot identify .* 2 more levels in ref"):
        fit = FITTERS[name](f"x + i(rel, ref = -1) {effects}", ALL_TREATED)
    settled = FITTERS[name](f"x + i(rel, ref = c(-1, -2, -5)) {effects}", ALL_TREATED)
    path = fit.coef.filter(like="rel::").index
    assert settled.coef.notna().all()
    fit.save(tmp_path / "model.json")
    for model in (fit, rg.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit))):
        assert (
            pd.concat([model.coef, model.se, model.p_values], axis=1).loc[path].isna().all().all()
        )
        assert model.coef["x"] == pytest.approx(settled.coef["x"], rel=1e-6)
        assert_allclose(model.predict(ALL_TREATED), settled.fitted, rtol=1e-6)
        assert "cannot identify" in str(model.summary())
    assert fit.confint("i(...)").isna().all().all()
    assert_allclose(fit.confint("x"), settled.confint("x"), rtol=1e-4)
    assert_allclose(fit.drop1("x").table, settled.drop1("x").table, rtol=1e-5)
    for equation in ("`rel::0`", "`rel::1` = `rel::0`", "i(rel, ref = -1)"):
        with pytest.raises(rg.RegressError, match="cannot identify"):
            fit.test(equation)
    bend = "`rel::3` - `rel::1` = `rel::2` - `rel::0`"  # the same in every solution
    assert fit.test(bend).statistic == pytest.approx(settled.test(bend).statistic, rel=1e-4)
    with pytest.warns(rg.RegressWarning, match="cannot estimate"):
        assert fit.estimate("`rel::0` * 2")["Estimate"].isna().all()


@pytest.mark.filterwarnings("ignore")
def test_what_is_not_identified_has_no_spread_and_no_influence():
    fit = rg.lm("y ~ x + rel + i(rel, ref = -1)", ALL_TREATED)
    assert fit.bootstrap(n=20, seed=1).se.dropna().index.tolist() == ["x"]
    assert fit.dfbetas().dropna(axis=1).columns.tolist() == ["x"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("effects", ["| id + t", "+ C(id) + C(t)"])
def test_separation_does_not_make_an_unknown_path_infinite(effects):
    data = ALL_TREATED.assign(k=ALL_TREATED.k * (ALL_TREATED.rel != 1))
    fit = FITTERS["glm"](f"x + i(rel, ref = -1) {effects}", data)
    assert fit.coef.filter(like="rel::").dropna().to_dict() == {"rel::1": -np.inf}
    assert "cannot identify" in str(fit.summary())
    assert fit.confint("rel::0").isna().all().all()


def test_other_dependences_keep_the_convention_of_r():
    fit = rg.lm("y ~ x + I(2 * x) + i(rel, treated, ref = -1)", STAGGERED.fillna(-1000))
    assert fit.coef.index[fit.coef.isna()].tolist() == ["I(2 * x)", "rel::-1000:treated"]


@pytest.mark.parametrize(
    ("term", "names"),
    [
        ("i(late, ref = TRUE)", ["late::TRUE"]),
        ("i(late, x, ref = TRUE)", ["late::TRUE:x"]),
        ("i(late, ref = FALSE)", ["late::TRUE"]),
        ("i(late, ref = 'TRUE')", ["late::FALSE"]),
        ("i(late, ref = 1)", ["late::FALSE"]),
        ("i(g, x, ref = TRUE)", ["g::1:x", "g::2:x"]),
        ("i(g, ref = FALSE)", ["g::1", "g::2"]),
    ],
)
def test_references_are_those_of_fixest(term, names):
    data = STAGGERED.assign(late=STAGGERED.t > 4, g=STAGGERED.t % 3)
    assert rg.lm(f"y ~ {term}", data).coef.index[1:].tolist() == names
