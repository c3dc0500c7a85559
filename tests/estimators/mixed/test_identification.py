"""Mixed models that the data cannot identify, or that are too large, are errors with a cause."""

import numpy as np
import pandas as pd
import pytest

import regress as rg
from tests.estimators.mixed.models import DATA

MORE = DATA.assign(row=DATA.index, one=1, copy=DATA.a + 10, arm=DATA.a % 2, pair=DATA.index // 2)
MORE["time"] = DATA.index % 2


@pytest.mark.parametrize("reml", [True, False])
@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ x + (1 | row)", "row has a group for each row"),
        ("y ~ x + (1 | a/row)", "row:a has a group for each row"),
        ("y ~ x + (1 | one)", "one has one level"),
        ("y ~ x + (time | pair)", "260 random effects for 260 rows"),
        ("y ~ x + (one | a)", "the column one is constant"),
        ("y ~ x + (x + I(2 * x) | a)", r"I\(2 \* x\) is constant, or depends"),
        ("y ~ C(a) + (1 | a)", r"already fit all that \(1 \| a\) could"),
        ("y ~ C(a) + (1 | a) + (1 | item)", r"already fit all that \(1 \| a\) could"),
        ("y ~ x + (1 | a) + (1 | copy)", r"\(1 \| a\) and \(1 \| copy\) cannot be told apart"),
        ("y ~ x + (1 | a) + (x | a)", "cannot be told apart"),
        ("y ~ f + (f || a)", r"write \(f \| g\)"),
        ("y ~ arm + (arm | a)", "varies within the groups"),
        ("y ~ x + (1 | pair) + (0 + time | pair) + (0 + I(1 - time) | pair)", "from the residual"),
        ("I(2 * x) ~ x + (1 | a)", "fit the response exactly"),
        ("I(a^2) ~ x + (1 | a)", "hardly varies within the levels of a"),
        ("I(a^2 + item + x) ~ x + (1 | a) + (1 | item)", "hardly varies within"),
        ("y ~ x + (C(pair %% 40) | b)", "the limit is 30"),
    ],
)
def test_the_cause_is_named(formula, cause, reml):
    with pytest.raises(rg.DataError, match=cause):
        rg.lmer(formula, MORE, reml=reml)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ x + (1 | a)", "weights are too uneven"),
        ("y ~ x + (x | a)", "weights are too uneven"),
        ("y ~ C(a) + (1 | a)", "already fit all"),
    ],
)
def test_a_vast_weight_is_blamed_only_if_it_is_the_cause(formula, cause):
    with pytest.raises(rg.DataError, match=cause):
        rg.lmer(formula, DATA, weights=np.r_[1e14, 0, np.ones(len(DATA) - 2)])


def large(levels):
    random = np.random.default_rng(0)
    cell = np.arange(levels).repeat(2)
    y = random.normal(size=levels)[cell] + 2 * random.normal(size=levels)[cell // 2]
    other = random.permutation(cell // 2)
    return pd.DataFrame({"y": y + random.normal(size=len(y)), "cell": cell, "other": other})


def test_nested_factors_have_no_limit():
    fit = rg.lmer("y ~ 1 + (1 | cell) + (1 | I(cell %/% 2))", large(40_000))
    assert fit.variances["sdcor"].tolist() == pytest.approx([1, 2, 1], rel=0.03)


def test_crossed_factors_have_one():
    with pytest.raises(rg.DataError, match=r"'other' would have 20,000 effects.*12,000"):
        rg.lmer("y ~ 1 + (1 | cell) + (1 | other)", large(40_000))
