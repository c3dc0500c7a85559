"""A quantile that is not unique is the centre of those that fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

pytestmark = pytest.mark.filterwarnings("ignore:the (quantile is not unique|fits at neighbouring)")


@pytest.mark.parametrize("formula", ["y ~ g", "y ~ 0 + g"])
@pytest.mark.parametrize("n", [14, 62, 20_002])
@pytest.mark.parametrize("digits", [1, 9])
def test_the_medians_of_groups_are_midpoints(formula, n, digits):
    y = np.random.default_rng(n).lognormal(size=n).round(digits)
    data = pd.DataFrame({"y": y, "g": np.resize(list("abcd"), n)})
    assert_allclose(rg.rq(formula, data).fitted, data.groupby("g").y.transform("median"))


@pytest.mark.parametrize("seed", range(4))
def test_the_centre_moves_with_the_data(seed):
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"g": list("abcd") * 6, "h": np.repeat(list("uvw"), 8)})
    data = data.assign(y=random.lognormal(size=24), w=np.resize([1, 2], 24))
    with pytest.warns(rg.RegressWarning, match="not unique"):
        fitted = rg.rq("y ~ g + h", data, weights="w").fitted
    shift = 100 * (data.g == "b")
    copies = data.assign(y=shift - 3 * data.y).loc[data.index.repeat(data.w)][::-1]
    assert_allclose(rg.rq("y ~ 0 + h + g", copies).predict(data), shift - 3 * fitted)
