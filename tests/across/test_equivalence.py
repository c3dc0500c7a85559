"""The quick set: descriptions meet estimators once each. `tools.equivalence` runs thousands."""

import re
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

import regress as rg
from tests.across import descriptions
from tests.across.awkward import ESTIMATORS, Model, random_frame
from tests.across.equivalence import FAULT, MEETINGS, draw, heading, outcomes
from tests.across.thresholds import THRESHOLDS, lowered

# Calls that give no numbers to compare, or that a description itself makes.
ELSEWHERE = {"plot", "save", "steps", "to_html", "to_latex", "to_markdown"}
# And those that few of the models here can answer: they need classes, cohorts or clusters.
ELSEWHERE |= {"confusion", "treatment_effects", "wild_test"}
QUICK = {
    f"{description.__name__}, {name}": seed
    for seed, (description, name) in enumerate(MEETINGS)
    if description is not descriptions.partitioned or seed % 5 == 0  # Dask is slow on small data
}


def plain(name):
    """A model with nothing awkward about it."""
    data = random_frame(np.random.default_rng(2)).query("g != 'r'")
    return Model(name, data, ESTIMATORS[name].response, "x + z + g", (), False, None, {})


def faults(pair, seed=0):
    return {each.call: each.detail for each in outcomes(pair, seed) if each.verdict == FAULT}


@pytest.mark.parametrize("seed", QUICK.values(), ids=QUICK.keys())
def test_descriptions_agree(seed):
    if MEETINGS[seed][0] is descriptions.partitioned and not find_spec("dask"):
        pytest.skip("needs dask")
    pair = draw(seed)
    found = faults(replace(pair, share=pair.share / 4), seed)
    assert not found, heading(seed)


@pytest.mark.parametrize("name", ["lm", "ivreg", "negative binomial", "Gaussian net", "lasso path"])
def test_every_public_call_is_made_and_answered(name):
    """A call that both sides refuse counts as agreement, so none may be refused always."""
    model = plain(name)
    made = set(re.findall(r"\.(\w+)", " ".join(model.estimator.calls)))
    assert {each for each in dir(model.fit()) if each[0] != "_"} <= made | ELSEWHERE
    found = outcomes(descriptions.Pair(model, model))
    assert [each for each in found if each.verdict != "agree"] == []


def test_every_threshold_exists():
    with lowered(THRESHOLDS):
        assert rg.linalg.solve._SMALL_CELLS == 0
    assert rg.linalg.solve._SMALL_CELLS > 0


def test_another_model_disagrees():
    model = plain("lm")
    other = model.on(model.data.assign(y=model.data.y * 1.001))
    assert {"fit.coef", "fit.se", "fit.rss"} <= set(faults(descriptions.Pair(model, other)))


def test_a_refusal_that_is_not_listed_disagrees():
    pair = descriptions.saved(plain("lm"), None)
    assert not faults(pair)
    assert "fit.fitted" in faults(replace(pair, refusals={}))


def test_a_crash_disagrees_even_on_both_sides():
    model = plain("lm")
    assert "1 / 0" in faults(descriptions.Pair(model, model, share=0, identities=("1 / 0",)))
