"""Tails of sums of chi-squared variables, where they have closed forms."""

import math

import numpy as np
import pytest
from scipy import special

from regress.estimators.additive.mixtures import mixture_p_value


@pytest.mark.parametrize("df", [1, 4.5, 300, 1e6, math.inf])
@pytest.mark.parametrize("count", [1, 3, 40, 2000])
@pytest.mark.parametrize("tail", [1 - 1e-9, 0.99, 0.5, 0.05, 1e-8, 1e-60])
def test_equal_weights_give_chi_squared_or_f(df, count, tail):
    x = special.chdtri(count, tail)
    expected = tail if df == math.inf else special.fdtrc(count, df, x / count)
    found = mixture_p_value(2 * x, np.array([2.0]), np.array([float(count)]), df)
    assert found == pytest.approx(expected, rel=1e-4, abs=0)


@pytest.mark.parametrize("x", [0.01, 1, 10, 200])
def test_two_weights_give_a_sum_of_exponentials(x):
    expected = (3 * math.exp(-x / 6) - 0.01 * math.exp(-x / 0.02)) / 2.99
    found = mixture_p_value(x, np.array([3, 0.01]), np.array([2.0, 2.0]), math.inf)
    assert found == pytest.approx(expected, rel=1e-6, abs=0)
