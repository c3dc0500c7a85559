"""``update`` keeps an option that is left out, and removes one that is None."""

import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import assert_same_fit, outcomes

DATA = outcomes().assign(v=lambda d: d.x + d.u, w=lambda d: d.w.mask(d.index == 7))
FITS = {
    "lm": lambda data, **given: rg.lm("y ~ x + g", data, **given),
    "glm": lambda data, **given: rg.glm("count ~ x + g", data, family="poisson", **given),
    "ivreg": lambda data, **given: rg.ivreg("y ~ x + g | v + g", data, **given),
}
OPTIONS = [
    ("weights", "w"), ("weights", DATA.z), ("subset", "z > 3"), ("subset", np.arange(200)),
    ("vcov", rg.cluster("k")), ("vcov", "HC1"), ("absorb", "k"), ("contrasts", {"g": "contr.sum"}),
    ("contrasts", ("contr.sum", "contr.poly")),
]  # fmt: skip


@pytest.mark.parametrize("kind", FITS)
@pytest.mark.parametrize(("name", "value"), OPTIONS, ids=[name for name, _ in OPTIONS])
def test_none_removes_an_option_and_silence_keeps_it(kind, name, value):
    plain, fit = FITS[kind](DATA), FITS[kind](DATA, **{name: value})
    assert str(fit.update().summary()) == str(fit.summary()) != str(plain.summary())
    for each in (fit, pickle.loads(pickle.dumps(fit))):
        assert str(each.update(**{name: None}).summary()) == str(plain.summary())
    assert_allclose(fit.update(data=DATA[:250], **{name: None}).se, FITS[kind](DATA[:250]).se)


def test_none_removes_nothing_else():
    fit = rg.lm("y ~ x | k", DATA, weights="z", subset="u < 2", vcov=rg.cluster("g"))
    expected = rg.lm("y ~ x", DATA, weights="z", subset="u < 2", vcov=rg.cluster("g"))
    assert str(fit.update(absorb=None).summary()) == str(expected.summary())
    assert fit.update(". ~ . | h", absorb=None).formula == "y ~ x | h"


def test_none_restores_the_default_of_a_choice():
    fit = rg.lm("y ~ x", DATA, weights="w", na_action="exclude", hierarchy="off")
    assert (len(fit.update().fitted), len(fit.update(na_action=None).fitted)) == (300, 299)
    assert len(fit.update(". ~ x:z").coef) == 2
    with pytest.raises(rg.RegressError, match="hierarchy"):
        fit.update(". ~ x:z", hierarchy=None)


def test_the_options_of_a_glm():
    probit = rg.glm("won ~ x", DATA, family="binomial", link="probit")
    assert (probit.update().link, probit.update(link=None).link) == ("probit", "logit")
    with pytest.raises(rg.RegressError, match="family must be one of"):
        probit.update(family=None)
    quick = probit.update(start=probit.coef, max_iter=2)
    with pytest.raises(rg.DataError, match="did not converge"):
        quick.update(start=None)
    assert str(quick.update(max_iter=None).summary()) == str(probit.summary())


def test_names_are_the_caller_s_once_env_is_removed():
    power = 2  # noqa: F841
    for fit in (FITS[kind](DATA, env={}) for kind in ("lm", "glm")):
        with pytest.raises(rg.FormulaError, match="power"):
            fit.update(". ~ . + I(z^power)")
        assert_allclose(
            fit.update(". ~ . + I(z^power)", env=None).coef, fit.update(". ~ . + I(z^2)").coef
        )


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("fitter", [rg.lm, partial(rg.glm, family="gaussian"), rg.subsets])
def test_a_subtracted_column_is_not_needed_to_refit(fitter, gaps):
    data = DATA[["y", "x", "z", "u"]].assign(w=DATA.w if gaps else 1)
    fit, expected = fitter("y ~ . - u - w", data), fitter("y ~ x + z", data.dropna())
    for each in (fit, pickle.loads(pickle.dumps(fit))):
        ours, theirs = (one.cross_validate(folds=5, seed=1) for one in (each, expected))
        assert_allclose(getattr(ours, "table", ours), getattr(theirs, "table", theirs))


def test_update_keeps_the_options_and_takes_new_data(small):
    fit = rg.lm("y ~ x + g", small, weights=small.w, subset="x > 1", contrasts={"g": "contr.sum"})
    assert_same_fit(fit.update(". ~ . - g + z"), rg.lm("y ~ x + z", small[1:], weights="w"))
    with pytest.raises(rg.DataError, match="Pass it again"):
        fit.update(data=small[2:])
    assert fit.update(data=small[2:], weights="w").coef.index.tolist() == [
        "(Intercept)",
        "x",
        "g1",
        "g2",
    ]
