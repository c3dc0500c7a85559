"""Which rows are scored, and what their classes are called."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed, outcomes


def test_the_classes_of_a_response_of_zeros_and_ones_keep_those_names():
    data = outcomes()
    fit = rg.glm("won ~ x", data, family="binomial")
    found = fit.confusion()
    assert found.index.tolist() == found.columns.tolist() == ["0", "1"]
    assert_allclose(found, pd.crosstab(fit.fitted > 0.5, data.won))


def test_rows_without_weight_are_not_scored():
    data = mixed()
    fit, weights = rg.lm("y ~ x", data), 1.0 * (data.g == "a")
    assert_allclose(fit.score(data, weights=weights), fit.score(data[data.g == "a"]))
    with pytest.raises(rg.DataError, match="no row can be scored"):
        fit.score(data, weights=0 * weights)
