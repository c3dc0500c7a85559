"""Whole weights in a model of classes count cases, and no call takes a row for one."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import outcomes

TABLE = outcomes(90).assign(
    c=lambda d: pd.qcut(d.y, 3, labels=list("lmn")), Freq=lambda d: 1 + d.index % 4, id=range(90)
)
CASES = TABLE.loc[TABLE.index.repeat(TABLE.Freq)]
pytestmark = pytest.mark.parametrize("function", [rg.multinom, rg.polr])
each_call = pytest.mark.parametrize(
    "call",
    [
        lambda fit: fit.bootstrap(n=20, seed=1),
        lambda fit: fit.cross_validate(folds=3, seed=1),
        lambda fit: fit.summary(vcov="HC1"),
        lambda fit: fit.update(vcov=rg.newey_west(2)),
    ],
)


def observations(fit):
    return set(rg.compare(fit).table.loc["Observations"]) - {""}


@each_call
def test_counts_are_refused_and_fractions_are_not(function, call):
    with pytest.raises(rg.RegressError, match=r"90 rows .* count 223.*df\.index\.repeat"):
        call(function("c ~ z", TABLE, weights="Freq"))
    sampled = function("c ~ z", TABLE, weights="Freq + id %% 2 / 2 + (id == 0) / 2")  # a whole sum
    call(sampled)
    assert observations(sampled) == {"90"}


def test_a_comparison_counts_the_cases(function, tmp_path):
    fit = function("c ~ z", TABLE, weights="Freq")
    fit.save(tmp_path / "fit.json")
    assert observations(fit) == observations(rg.load(tmp_path / "fit.json")) == {str(len(CASES))}


def test_clusters_and_named_folds_give_the_results_of_the_cases(function):
    fit = function("c ~ z", TABLE, weights="Freq", vcov=rg.cluster("id"))
    written = function("c ~ z", CASES, vcov=rg.cluster("id"))
    assert_allclose(fit.se, written.se, 1e-6)
    assert_allclose(fit.bootstrap(n=20, seed=1).se, written.bootstrap(n=20, seed=1).se, 1e-5)
    first, second = (each.update(vcov=None).cross_validate(folds="g") for each in (fit, written))
    assert first.mse == pytest.approx(second.mse)
    assert fit.cross_validate(folds=3).mse > 0
    assert observations(fit) == {"90"}
