"""Intervals for the variances: at each end, the dense deviance has risen by chi-squared."""

import numpy as np
import pytest
from scipy import optimize, stats

import regress as rg
from tests.estimators.mixed.models import DATA, Dense

SMALL = DATA[:90]


def least_deviance(dense, start, held, value, is_correlation):
    def deviance(free):
        sizes = np.insert(free, held, value)
        parameters = np.where(is_correlation, sizes * sizes[0] * sizes[1], sizes**2)
        return dense.criterion(parameters, reml=False)

    bounds = [(-1, 1) if each else (1e-3, None) for each in np.delete(is_correlation, held)]
    return optimize.minimize(deviance, np.delete(start, held), bounds=bounds, tol=1e-11).fun


@pytest.mark.parametrize("structure", ["(x | a)", "(1 | a/b)", "(1 | a) + (1 | item)"])
def test_the_ends(structure):
    fit, dense = rg.lmer(f"y ~ x + {structure}", SMALL), Dense("~ x", structure, SMALL)
    best, ends = fit.update(reml=False), fit.variance_intervals(level=0.8)
    start, is_correlation = best.variances["sdcor"].to_numpy(), best.variances["var2"].notna()
    for held, own in enumerate(ends.to_numpy()):
        for end in own:
            rise = least_deviance(dense, start, held, end, is_correlation) + 2 * best.loglik
            if abs(end) in (0, 1):
                assert rise < stats.chi2.ppf(0.8, 1)
            else:
                assert rise == pytest.approx(stats.chi2.ppf(0.8, 1), abs=1e-3)


def test_the_names_are_lme4s():
    assert rg.lmer("y ~ (x | a)", SMALL).variance_intervals().index.tolist() == [
        "sd_(Intercept)|a", "sd_x|a", "cor_x.(Intercept)|a", "sigma",
    ]  # fmt: skip


def test_a_term_that_vanishes_has_intervals_from_zero_and_any_correlation():
    data = DATA.assign(y=rg.lm("y ~ C(a) * x", DATA).residuals)
    ends = rg.lmer("y ~ x + (x | a)", data).variance_intervals().to_numpy()
    assert ends[:3, 0].tolist() == [0, 0, -1]
    assert (ends[:2, 1] > 0.05).all()
    assert ends[2, 1] == 1


@pytest.mark.parametrize(("column", "small"), [("1", [1, 3]), ("x", [0, 3])])
def test_a_vast_variance_leaves_the_other_intervals_at_their_limits(column, small):
    effects = np.random.default_rng(0).normal(size=12)[SMALL.a] * SMALL.eval(column)
    large, vast = (
        rg.lmer("y ~ x + (x | a)", SMALL.assign(y=SMALL.y + sd * effects)).variance_intervals()
        for sd in (3e3, 1e4)
    )
    assert vast.iloc[small].to_numpy() == pytest.approx(large.iloc[small].to_numpy(), rel=5e-3)
    assert vast.iloc[2].to_numpy() == pytest.approx(large.iloc[2].to_numpy(), abs=0.01)
