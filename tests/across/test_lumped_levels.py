"""``lump`` and ``addNA`` give the fit of a column recoded beforehand, and remember how."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

RANDOM = np.random.default_rng(0)
DATA = pd.DataFrame({"g": [*"a" * 30, *"b" * 12, *"c" * 20, *"ddef", None, None, None]})
DATA = DATA.assign(x=RANDOM.normal(size=69), y=RANDOM.normal(size=69)).sample(
    frac=1, random_state=0
)
NEW = pd.DataFrame({"g": ["a", "b", "d", "new", None], "x": 0.0})
RECODED = {
    "lump(g)": lambda g: g.where(g.isin([*"abc"]) | g.isna(), "z"),
    "lump(g, min = 13)": lambda g: g.where(g.isin([*"ac"]) | g.isna(), "z"),
    "lump(addNA(g))": lambda g: g.where(g.isin([*"abc"]), "z"),
    "addNA(lump(g))": lambda g: g.where(g.isin([*"abc"]) | g.isna(), "y").fillna("z"),
}


@pytest.mark.parametrize("place", ["memory", "file", "partitions"])
@pytest.mark.parametrize("term", RECODED)
def test_the_fit_is_that_of_recoded_data(term, place, tmp_path):
    data = DATA
    if place == "partitions":
        data = pytest.importorskip("dask.dataframe").from_pandas(DATA.reset_index(), 4)
    fit = rg.lm(f"y ~ x + {term}", data)
    if place == "file":
        fit.save(tmp_path / "fit.json")
        fit = rg.load(tmp_path / "fit.json")
    plain = rg.lm("y ~ x + g", DATA.assign(g=RECODED[term](DATA.g)))
    assert_allclose(fit.coef, plain.coef)
    assert_allclose(fit.predict(NEW), plain.predict(NEW.assign(g=RECODED[term](NEW.g))))


@pytest.mark.parametrize("by_subset", [False, True])
def test_with_no_rare_level_a_new_one_is_unseen(by_subset):
    common = DATA.g.isin([*"abc"])
    fit = (
        rg.lm("y ~ lump(g)", DATA, subset=common)
        if by_subset
        else rg.lm("y ~ lump(g)", DATA[common])
    )
    means = DATA.groupby("g").y.mean()
    assert_allclose(fit.predict(NEW, unseen="nan"), [*means[[*"ab"]], *[np.nan] * 3])
    assert_allclose(fit.fitted, means[DATA.g[common]])
    with pytest.raises(rg.DataError, match="'d', 'new'"):
        fit.predict(NEW)


def test_names_and_means():
    fit = rg.lm("y ~ lump(k, other = 'rest')", DATA.assign(k=DATA.g.map({"a": 10, "b": 9, "d": 1})))
    assert [name.partition(")")[2] for name in fit.coef.index[1:]] == ["10", "rest"]
    assert_allclose(fit.means("k")["Estimate"], DATA.groupby("g").y.mean()[[*"bad"]])


def test_missing_is_a_level_only_if_the_fit_had_it():
    fit = rg.lm("y ~ addNA(g)", DATA)
    assert_allclose(fit.predict(NEW[4:]), DATA.y[DATA.g.isna()].mean())
    assert fit.coef.index[-1] == "addNA(g)NA"
    assert fit.update(data=DATA.dropna()).predict(NEW[4:]).isna().all()
    named = fit.update(data=DATA.replace("b", "NA"))
    assert {"addNA(g)NA", "addNA(g)<NA>"} < set(named.coef.index)


def test_each_fold_lumps_its_own_rows():
    data = DATA.dropna().assign(fold=np.arange(66) % 3)
    fit = rg.lm("y ~ x + lump(g)", data)
    refits = [fit.update(data=data[data.fold != k]) for k in range(3)]
    parts = [each.predict(data[data.fold == k], unseen="nan") for k, each in enumerate(refits)]
    with pytest.warns(rg.RegressWarning):  # one fold has all the rare rows
        found = fit.cross_validate(folds="fold")
    assert_allclose(found.predictions, pd.concat(parts)[data.index])
    assert found.left_out == 4
