"""Planned contrasts, against tests of coefficients and Dunnett's own integral."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import regress as rg
from regress.margins.contrasts import polynomial_weights
from regress.margins.dunnett import LargestT
from tests.simulate import mixed

DATA = mixed()


@pytest.mark.parametrize("loads", [[0.5, 0.8], [0.7] * 5, [0.2, -0.9, 0.6, 0.4]])
def test_the_largest_t_has_dunnetts_distribution(loads):
    loads, sizes, df = np.array(loads), np.array([1, 2.5, 5]), 12
    z, s = np.linspace(-9, 9, 181)[:, None, None, None], np.linspace(0.01, 3, 300)[:, None, None]
    low, high = (
        special.ndtr((sign * s * sizes[:, None] - z * loads) / np.sqrt(1 - loads**2))
        for sign in (-1, 1)
    )
    density = (np.exp(-(z**2) / 2) * s ** (df - 1) * np.exp(-df * s**2 / 2))[..., 0]
    expected = 1 - (density * (high - low).prod(axis=-1)).sum(axis=(0, 1)) / density.sum()
    largest = LargestT.of(np.outer(loads, loads) + np.diag(1 - loads**2))
    assert_allclose(largest.p_values(sizes, df), expected, rtol=1e-3)
    assert largest.quantile(1 - expected[1], df) == pytest.approx(2.5, abs=1e-3)


def test_trends_have_the_tabled_weights():
    assert polynomial_weights(4).tolist() == [[-3, -1, 1, 3], [1, -1, -1, 1], [-1, 3, -3, 1]]


@pytest.mark.parametrize("rest", ["", "| h"])
def test_contrasts_are_functions_of_the_coefficients(rest):
    fit = rg.lm(f"y ~ g * x {rest}", DATA, weights="w", vcov="HC1")
    for kind, texts in (
        ("control", ["gb", "gc"]),
        ("consecutive", ["gb", "gc - gb"]),
        ("poly", ["gc", "gc - 2 * gb"]),
        ({"one": [-2, 1, 1], "two": {"c": 1, "b": -1}}, ["gb + gc", "gc - gb"]),
    ):
        found = fit.contrasts("g", kind, at={"x": 0})
        assert_allclose(found.iloc[:, :2], fit.estimate(texts).iloc[:, :2], rtol=1e-6)
    assert_allclose(fit.pairwise("g", slope="x")["se"][:2], fit.se[["gb:x", "gc:x"]])
    assert_allclose(fit.slopes("x", by="g"), fit.slopes("x"))


def test_weights_need_not_cancel():
    fit = rg.lm("y ~ g * h + x", DATA)
    found = fit.contrasts("g", {"b": [0, 1, 0]}, by="h").iloc[:, :4]
    assert_allclose(found, fit.means("g", by="h").xs("b", level="g"))


def test_the_joint_adjustment_of_balanced_pairs_is_tukeys():
    fit = rg.lm("y ~ g", DATA.groupby("g", observed=True).head(8))
    assert_allclose(fit.pairwise("g", adjust="mvt"), fit.pairwise("g"), rtol=1e-3, atol=1e-3)


def test_groups_may_be_named_contrast():
    found = rg.lm("y ~ g * contrast", DATA.assign(contrast=DATA.h)).pairwise("g", by="contrast")
    assert_allclose(found, rg.lm("y ~ g * h", DATA).pairwise("g", by="h"))
