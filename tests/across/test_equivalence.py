"""The quick set: descriptions meet estimators once each. `tools.equivalence` runs thousands."""

import re
from dataclasses import replace
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.across import descriptions, equivalence
from tests.across.awkward import ESTIMATORS, Model, random_frame, random_model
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


def planted(pair, call, change):
    """Return the verdict on one call, if the second description's answer is changed."""
    fits = []

    def second(model):
        fits.append(pair.fit(model))
        return fits[0]

    def changed(text, scope):
        found = answer(text, scope)
        return change(found) if text == call and scope["fit"] is fits[0] else found

    answer = equivalence._answer
    with patch.object(equivalence, "_answer", changed):
        found = outcomes(replace(pair, fit=second, share=0, identities=(call,)))
    return found[0].verdict


def two_rare_levels():
    """Level r has only failures, and so has the dummy s, whose one row is of that level too."""
    model = plain("logit")
    data = model.data.assign(g=model.data.g.mask(model.data.row < 4, "r"))
    data = data.assign(won=data.won * (data.g != "r"), s=1 * (data.row == data.row.min()))
    model = model.on(data, terms="x + g + s")
    return descriptions.Pair(model, model)


@pytest.mark.parametrize(
    ("name", "value", "verdict"),
    [
        ("s", None, "excused: the data leave the sign open"),
        ("s", 3.0, FAULT),
        ("gr", np.inf, FAULT),
        ("gr", np.nan, FAULT),
        ("x", np.inf, FAULT),
    ],
)
def test_only_an_open_sign_is_excused(name, value, verdict):
    def change(found):
        other = -np.inf if found["[s]"] > 0 else np.inf
        return found | {f"[{name}]": other if value is None else value}

    assert planted(two_rare_levels(), "fit.coef", change) == verdict


@pytest.mark.parametrize("call", ["fit.predict(new)", "fit.predict(new, type='link')"])
def test_a_prediction_whose_sign_is_known_is_not_excused(call):
    def flipped(found):
        limits = [label for label, value in found.items() if value in (0, -np.inf)]
        assert limits
        return found | dict.fromkeys(limits, np.inf if "link" in call else 1.0)

    model = plain("logit")
    model = model.on(model.data.assign(won=model.data.won * (model.data.g != "b")))
    assert planted(descriptions.Pair(model, model), call, flipped) == FAULT


def test_only_open_odds_of_classes_are_excused():
    pair, excused = draw(40122), "excused: the data leave the odds of two classes open"
    assert planted(pair, "fit.coef", dict) == planted(pair, "fit.predict(new)", dict) == excused
    model = plain("multinom")
    model = model.on(model.data.query("g != 'b' or grade != 1"))
    pair = descriptions.Pair(model, model)
    assert planted(pair, "fit.coef", lambda found: found | {"[1:gb]": np.inf}) == FAULT
    certain = lambda found: {label: value or 1.0 for label, value in found.items()}  # noqa: E731
    assert planted(pair, "fit.predict(new)", certain) == FAULT


@pytest.mark.parametrize("is_weighted", [False, True])
def test_lone_rows_excuse_only_the_estimate_without_them(is_weighted):
    model = random_model(np.random.default_rng(3075), "negative binomial", True)
    pair = draw(40331) if is_weighted else descriptions.absorbed(model, None)
    call = "fit.update(subset='z > 1.5').coef['x']"
    assert planted(pair, call, dict) == "excused: a lone row informs theta"
    assert planted(pair, call, lambda found: {"": found[""] * 0.999}) == FAULT


def test_a_profile_with_one_peak_is_not_excused():
    model = plain("Firth")
    wider = lambda found: {label: 1.01 * end for label, end in found.items()}  # noqa: E731
    assert planted(descriptions.Pair(model, model), "fit.confint('x')", wider) == FAULT


def test_an_aliased_term_has_the_same_denominator_df_in_any_order_of_the_rows():
    model = replace(plain("crossed lmer"), effects=("f",), terms="x + between")
    first, *others = (
        model.fit(model.data.sample(frac=1, random_state=seed)).anova().table for seed in range(4)
    )
    for other in others:
        assert_allclose(other, first, rtol=1e-5)
