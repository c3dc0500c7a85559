"""Clustered errors are withheld where the clusters' own effects hide the noise, and only there."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

BY_UNIT, BY_TIME = rg.cluster("unit"), rg.cluster("t")


@pytest.fixture
def panel():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"unit": np.repeat(range(12), 8), "t": np.tile(range(8), 12)})
    data = data.assign(g=random.choice(list("abc"), 96), h=random.choice(list("uv"), 96))
    return data.assign(x=random.normal(size=96), y=random.normal(size=96))


def errors(table):
    return table["se" if "se" in table else "Std. Error"]


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize(
    ("formula", "vcov", "call"),
    [
        ("C(t) + x", BY_TIME, lambda fit: fit.pairwise("t")),
        ("C(t) + x", rg.cluster("t", type="CR2"), lambda fit: fit.contrasts("t", "control")),
        ("C(t) + h", BY_TIME, lambda fit: fit.contrasts("h", {"one mean": {"u": 1}})),
        ("i(t) + x", BY_TIME, lambda fit: fit.means("t")),
        ("g * h + x", rg.cluster("g:h"), lambda fit: fit.means("g")),
        ("g * h + x", rg.cluster("g:h"), lambda fit: fit.pairwise("h")),
        ("C(t) + x", rg.driscoll_kraay(time="t"), lambda fit: fit.means("t")),
        ("C(unit) * x", BY_UNIT, lambda fit: fit.slopes("x")),
    ],
)
def test_errors_that_would_be_too_small_are_withheld(
    panel, tmp_path, formula, vcov, call, is_saved
):
    fit = rg.lm(f"y ~ {formula}", panel, vcov=vcov)
    if is_saved:
        fit.save(tmp_path / "fit.json")
        fit = rg.load(tmp_path / "fit.json")
    with pytest.warns(rg.RegressWarning, match="lies within one cluster"):
        table = call(fit)
    assert errors(table).isna().all()
    assert_allclose(table.iloc[:, 0], call(rg.lm(f"y ~ {formula}", panel)).iloc[:, 0])


def test_effects_that_vary_within_clusters_keep_their_errors(panel):
    fit = rg.lm("y ~ C(unit) * x + h", panel, vcov=BY_UNIT)
    with pytest.warns(rg.RegressWarning, match=r"C\(unit\):x"):
        found = errors(fit.average_effects(["x", "h"]))
    assert_allclose(found, [np.nan, fit.se["hv"]])
    assert_allclose(errors(fit.pairwise("h")), fit.se["hv"])
