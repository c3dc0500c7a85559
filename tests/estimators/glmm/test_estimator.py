"""What glmer makes of boundaries, units, weights, and data that have no estimates."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.estimators.glmm.test_laplace import DATA


def numbers(fit):
    return np.r_[fit.coef.dropna(), fit.se.dropna(), fit.variances.sdcor]


def logistic(formula, data=DATA, **options):
    return rg.glmer(formula, data, family="binomial", **options)


@pytest.mark.parametrize(
    ("points", "expected"),
    [(1, [1.185093, 0.4998278, -239.9254]), (25, [1.186223, 0.5034339, -239.7613])],
)
def test_a_trial_of_clusters_agrees_with_lme4(points, expected):
    random, group = np.random.default_rng(5), np.arange(400) // 20
    won = random.logistic(size=400) < 0.7 * (group % 2) + random.normal(0, 1.3, 20)[group]
    fit = logistic("y ~ arm + (1 | g)", {"y": won, "arm": group % 2, "g": group}, quadrature=points)
    assert_allclose([fit.coef["arm"], fit.se["arm"], fit.loglik], expected, rtol=5e-4)


def test_units_and_origin_change_nothing():
    plain = logistic("won ~ x + (x | a)")
    moved = logistic("won ~ x + (x | a)", DATA.assign(x=1e7 + 1e4 * DATA.x))
    assert moved.loglik == pytest.approx(plain.loglik, abs=1e-8)
    assert_allclose(moved.fitted, plain.fitted, rtol=1e-5)
    assert moved.se["x"] * 1e4 == pytest.approx(plain.se["x"], rel=1e-5)


@pytest.mark.parametrize("family", ["poisson", "negative.binomial"])
def test_whole_weights_are_copies(family):
    formula = "count ~ x + (1 | a) + (1 | item)"
    weighted = rg.glmer(formula, DATA, family=family, weights="w")
    copied = rg.glmer(formula, DATA.loc[DATA.index.repeat(DATA.w)], family=family)
    assert_allclose(numbers(weighted), numbers(copied), rtol=1e-4)
    assert weighted.loglik == pytest.approx(copied.loglik)


def test_trials_may_be_given_in_three_ways():
    both = logistic("cbind(hits, misses) ~ x + (x | a)")
    shares = logistic("I(hits / (hits + misses)) ~ x + (x | a)", weights="hits + misses")
    rows = pd.concat(
        DATA.loc[DATA.index.repeat(DATA[name])].assign(won=won)
        for won, name in enumerate(["misses", "hits"])
    )
    assert_allclose(numbers(shares), numbers(both), rtol=1e-4)
    assert_allclose(numbers(logistic("won ~ x + (x | a)", rows)), numbers(both), rtol=1e-4)


def test_an_offset_shifts_a_coefficient_and_an_aliased_column_is_left_out():
    plain = rg.glmer("count ~ x + (1 | a)", DATA, family="poisson")
    fit = rg.glmer("count ~ x + I(2 * x) + offset(3 * x) + (1 | a)", DATA, family="poisson")
    assert_allclose(numbers(fit), numbers(plain) - [0, 3, 0, 0, 0], rtol=1e-4)
    assert math.isnan(fit.coef.iloc[2])


@pytest.mark.parametrize("points", [1, 9])
def test_a_variance_of_zero_leaves_the_glm(points):
    data = pd.concat([DATA[:30].assign(a=a) for a in range(5)])
    fit = logistic("won ~ x + (1 | a)", data, quadrature=points)
    plain = rg.glm("won ~ x", data, family="binomial", tol=1e-13)
    assert fit.is_singular
    assert fit.variances.vcov[0] == 0
    assert_allclose([*fit.coef, *fit.se, fit.loglik], [*plain.coef, *plain.se, plain.loglik], 1e-5)
    assert 'rg.glm("won ~ x", data, family="binomial")' in str(fit.summary())


def test_without_overdispersion_theta_is_infinite():
    fit = rg.glmer("hits ~ x + (1 | a)", DATA.eval("hits = hits + 4"), family="negative.binomial")
    assert fit.theta == math.inf
    assert_allclose(numbers(fit), numbers(fit.update(family="poisson")), rtol=1e-5, atol=1e-7)


def test_counts_may_have_an_effect_for_each_row():
    fit = rg.glmer("count ~ x + (1 | a) + (1 | row)", DATA.assign(row=DATA.index), family="poisson")
    assert 0.3 < fit.variances.set_index("grp").sdcor["row"] < 0.9


def test_vast_counts_show_each_group_exactly():
    random = np.random.default_rng(0)
    effects = random.normal(0, 2, 8)
    data = DATA.assign(count=random.poisson(np.exp(14 + effects[DATA.a] + DATA.x)))
    fit = rg.glmer("count ~ x + (1 | a)", data, family="poisson")
    assert fit.variances.sdcor[0] == pytest.approx(effects.std(), rel=1e-3)
    assert fit.se.iloc[0] == pytest.approx(effects.std() / 8**0.5, rel=2e-3)


@pytest.mark.parametrize("far", [1e6, 1e8])
def test_a_row_far_out_on_its_own_side_adds_nothing(far):
    data = DATA.copy()
    data.loc[0, ["x", "won"]] = far, 1
    fit, rest = (logistic("won ~ x + (1 | a)", each) for each in (data, data[1:]))
    assert_allclose(numbers(fit), numbers(rest), rtol=2e-4)


def test_a_model_needs_no_fixed_effects():
    fit = logistic("won ~ 0 + (1 | a)")
    assert fit.coef.empty
    assert fit.loglik < fit.update("won ~ 1 + (1 | a)").loglik


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("I(x > 0) ~ x + (1 | a)", "separated.*'x'"),
        ("I(won * (b > 0)) ~ C(b) + (1 | a)", r"separated.*C\(b\)"),
        ("I(a > 3) ~ x + (1 | a)", "never varies within a level of a"),
        ("I(x > (a - 3.5) / 3) ~ x + (1 | a)", "separated within the levels of a"),
        ("won ~ x + (1 | row)", "a group for each row"),
        ("won ~ x + (1 | a) + (1 | twin)", "cannot be told apart"),
        ("cbind(hits, misses) ~ x + (1 | a) + (1 | twin)", "cannot be told apart"),
        ("cbind(hits, misses) ~ x + (half | a)", "cannot identify"),
        ("cbind(hits, misses) ~ C(a) + (1 | a)", "already fit"),
        ("won ~ x", r"needs a random term.*rg\.glm\(\)"),
    ],
)
def test_what_has_no_estimate_is_refused_by_its_cause(formula, message):
    with pytest.raises(rg.RegressError, match=message):
        logistic(formula, DATA.assign(row=DATA.index, twin=-DATA.a, half=DATA.a % 2))


def test_a_poor_approximation_is_announced():
    data = DATA.assign(g=DATA.index // 3).eval("won = (g % 2 == 0) != (index < 2)")
    with pytest.warns(rg.RegressWarning, match="quadrature"):
        logistic("won ~ 1 + (1 | g)", data)


def test_few_groups_with_two_maxima_give_the_higher():
    data = pd.read_csv(Path(__file__).with_name("two_maxima.csv"))
    fit = rg.glmer("count ~ x + between + (x | a)", data, family="poisson")
    assert fit.loglik == pytest.approx(-257.5421, abs=1e-3)  # lme4's best, from many starts
