"""The random effects in the tables that a reader is given."""

import numpy as np
import pytest

import regress as rg
from tests.estimators.mixed.models import DATA

FIT = rg.lmer("y ~ x + (x | a) + (1 | item)", DATA)
NAMES = [
    "SD of (Intercept) by a",
    "SD of x by a",
    "Corr. of (Intercept), x by a",
    "SD of (Intercept) by item",
]


@pytest.mark.parametrize("markup", ["markdown", "html", "latex"])
def test_an_exported_summary_has_the_variances_and_the_groups(markup):
    text = getattr(FIT.summary(), f"to_{markup}")().replace("\\", "")
    for name, value in zip([*NAMES, "Residual SD"], FIT.variances["sdcor"], strict=True):
        row = next(line for line in text.split("\n") if name in line.replace("allowbreak{}", ""))
        assert f"{value:.4g}" in row
    assert "Random effects" in text
    assert f"item, {DATA['item'].nunique()}" in text
    assert "Singular" not in text


def test_an_exported_summary_says_that_it_is_singular():
    flat = DATA.assign(y=DATA.y - DATA.groupby("a").y.transform("mean"))
    assert "does not vary by a" in rg.lmer("y ~ (1 | a)", flat).summary().to_markdown()


def test_empty_names_of_variances_are_all_nan():
    table = rg.lmer("y ~ (1 | a)", DATA).variances
    assert np.isnan([*table["var2"], table["var1"].iloc[-1]]).all()


@pytest.mark.parametrize(
    ("response", "cure"),
    [("y", r"use rg\.glmer"), ("cbind(y, x)", r'rg\.glmer\("cbind.*, family="binomial"\)')],
)
def test_glm_points_to_glmer(response, cure):
    with pytest.raises(rg.RegressError, match=cure):
        rg.glm(f"{response} ~ z + (1 | a)", DATA, family="binomial")


def test_a_comparison_has_each_models_variances_and_groups():
    table = rg.compare(rg.lm("y ~ x", DATA), FIT.update("y ~ x + (1 | a)"), FIT, digits=6).table
    shown = table.loc[NAMES].to_numpy()
    assert shown[:, 2].astype(float) == pytest.approx(FIT.variances["sdcor"][:4], abs=1e-6)
    assert (shown != "").sum(axis=0).tolist() == [0, 1, 4]
    assert table.loc["Groups: item"].tolist() == ["", "", str(DATA["item"].nunique())]


def test_statistics_choose_among_those_rows():
    rows = rg.compare(FIT, statistics=["n_groups", "icc"]).table.index.tolist()
    assert rows[-3:] == ["Groups: a", "Groups: item", "ICC"]
    assert NAMES[0] not in rows


def test_restricted_criteria_of_other_fixed_terms_are_withheld_with_the_reason():
    shown = rg.compare(FIT, FIT.update(". ~ . + z"), statistics="reml_criterion")
    assert "REML criterion" not in shown.table.index
    assert "same fixed terms" in shown.to_markdown()
    assert "differ in their rows" in str(rg.compare(FIT, FIT.update(subset="x > 0")))


def test_an_anova_says_whose_hypotheses_it_tests():
    endings = [str(FIT.anova(type=kind)).split("\n")[0].split()[-2:] for kind in (1, 2, 3)]
    assert [ending[0] for ending in endings] == ["lme4's", "car's", "Satterthwaite's"]
