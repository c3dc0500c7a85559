"""The ``vcov=`` of a fit is the default of every later call."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

DATA = mixed().assign(firm=lambda d: d.index % 30)
KINDS = ["HC3", rg.cluster("firm"), rg.cluster(["firm", "k"], fix=True), rg.newey_west(lags=2)]
CALLS = [
    "summary({})", "confint({})", "tidy({})", "glance({}).T", "anova({})", "drop1({})",
    "add1('u', {})",
    "test('g', {})", "predict(d[:3], se_fit=True, {})", "means('g', {})", "pairwise('g', {})",
    "slopes('x', {})", "average_effects({})", "estimate('1 / x', {})",
]  # fmt: skip


@pytest.mark.parametrize("kind", KINDS)
def test_every_call_uses_it_unless_given_another(kind):
    plain, robust = rg.lm("y ~ x + g", DATA), rg.lm("y ~ x + g", DATA, vcov=kind)

    def shown(fit, call, option=""):
        return str(eval(f"fit.{call.format(option)}", {"fit": fit, "d": DATA, "kind": kind}))

    for call in CALLS:
        assert shown(robust, call) == shown(plain, call, "vcov=kind") != shown(plain, call)
        assert shown(robust, call, "vcov='classical'") == shown(plain, call)
    assert_allclose(robust.se**2, np.diag(plain.vcov(kind)))
    assert_allclose(robust.p_values, plain.tidy(vcov=kind).p_value)


@pytest.mark.parametrize("kind", KINDS)
def test_every_refit_keeps_it(kind, tmp_path):
    fit = rg.lm("y ~ x + g + u", DATA, vcov=kind)
    fit.save(tmp_path / "model.json")
    loaded, smaller = rg.load(tmp_path / "model.json"), rg.lm("y ~ x + g", DATA, vcov=kind)
    assert str(loaded.summary()) == str(fit.summary())
    refits = [
        fit.update(". ~ . - u"),
        loaded.update(". ~ . - u", data=DATA),
        rg.step(fit, criterion="bic"),
        pickle.loads(pickle.dumps(fit)).update(". ~ . - u"),
        rg.subsets(fit.formula, DATA, vcov=kind).best(),
    ]
    for refit in refits:
        assert_allclose(refit.se, smaller.se)
    assert_allclose(smaller.without([0]).se, smaller.update(data=DATA[1:]).se)


def test_wald_tests_of_terms_and_of_nested_models_agree():
    large = rg.lm("y ~ x + g", DATA, vcov="HC1")
    small, expected = large.update(". ~ x"), large.test("g").statistic
    found = [
        large.drop1().table.loc["g", "F value"], small.add1("g").table.loc["g", "F value"],
        large.anova(type=2).table.loc["g", "F"], rg.anova(small, large).table.loc["2", "F"],
    ]  # fmt: skip
    assert_allclose(found, expected)


def test_what_cannot_be_carried_over_is_asked_for_again():
    fit = rg.lm("y ~ x", DATA)
    resampled = fit.bootstrap(n=50, seed=0)
    given = fit.update(vcov=resampled.vcov())
    assert_allclose(given.se, resampled.replicates.std())
    with pytest.raises(rg.RegressError, match="Pass vcov= again"):
        given.update(". ~ . + z")
    with pytest.raises(rg.RegressError, match="Pass vcov= again"):
        fit.update(vcov=rg.cluster(DATA.firm)).update(data=DATA[::-1])


def test_a_variance_that_is_zero_or_negative_gives_no_test(small):
    two = rg.lm("y ~ h * I(x > 6)", small)
    with pytest.warns(rg.RegressWarning, match="variance is zero"):
        assert two.tidy(vcov=rg.cluster("h")).p_value.isna().all()
    data = small.assign(y=[3, 6, 7, 4, 5, 9, 8, 9, 4, 7, 9, 6], unit=np.repeat(range(4), 3))
    fit = rg.lm(
        "y ~ z", data.assign(z=[2.5, 1.1, 3.8, 0.4, 4.2, 2.9, 0.7, 4.8, 1.6, 3.3, 0.9, 4.4])
    )
    with pytest.warns(rg.RegressWarning, match="fix=True"):
        assert np.isnan(fit.tidy(vcov=rg.cluster("g", "unit")).std_error[1])
    assert fit.tidy(vcov=rg.cluster("g", "unit", fix=True)).std_error[1] == pytest.approx(
        0.0316748
    )  # R's


def test_maketables_is_told_of_it():
    fit = rg.lm("y ~ x", DATA, vcov=rg.cluster("firm"))
    assert_allclose(fit.__maketables_coef_table__["se"], fit.se)
    assert fit.__maketables_vcov_info__ == {"vcov_type": "by firm", "clustervar": "firm"}


def test_newey_west_is_refused_with_absorbed_effects():
    kind, fit = rg.newey_west(lags=3), rg.lm("y ~ x | k", DATA)
    calls = [
        lambda: rg.lm("y ~ x | k", DATA, vcov=kind),
        lambda: rg.glm("w ~ x | k", DATA, family="poisson", vcov=kind),
        lambda: rg.ivreg("y ~ x | I(x + z)", DATA, absorb="k").summary(vcov=kind),
        lambda: rg.lm("y ~ x", DATA, vcov=kind).update(absorb="k"),
        lambda: rg.compare(fit, vcov=kind),
        lambda: fit.confint(vcov=kind),
    ]
    for call in calls:
        with pytest.raises(rg.RegressError, match=r"time order.*rg\.cluster"):
            call()
