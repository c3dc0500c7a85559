"""Bins and grids are close to the direct fit, on skewed predictors too."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.estimators.local import surface
from regress.estimators.local.bins import Reach, corners
from regress.linalg.cells import cells_of


def skewed(n):
    random = np.random.default_rng(0)
    x, z = random.lognormal(0, 1, (2, n))
    return pd.DataFrame(
        {"x": x, "z": z, "y": np.sin(2 * np.log(x)) + np.log(z) + random.normal(0, 0.5, n)}
    )


def worst(found, exact):
    return (abs(found - exact).max(axis=1) / exact["se.fit"]).max()


@pytest.mark.parametrize(
    ("formula", "n", "span", "share"),
    [
        ("y ~ x", 100_000, 0.1, 0.1),
        ("y ~ x + z", 6000, 0.75, 0.2),
        ("y ~ x + z", 100_000, 0.3, 0.2),
    ],
)
def test_bins_are_close_to_the_direct_fit(formula, n, span, share):
    model = rg.loess(formula, data := skewed(n), span=span)
    fit, ones = model._fit, np.ones(n)
    x = data[["x", "z"]].to_numpy().T[: len(fit.scales)] / fit.scales[:, None]
    rows = surface.Surface(x, ones, ones, data.y.to_numpy(), ones, span, 2, x[:, :2], False)
    at = [*range(60), *x.argmax(axis=1)]
    fitted, variances = rows.at(x[:, at])
    exact = pd.DataFrame({"fit": fitted, "se.fit": np.sqrt(variances * fit.dispersion)}, index=at)
    assert worst(model.predict(data.iloc[at], se_fit=True), exact) < share


def test_a_file_is_close_to_the_fit(tmp_path):
    fit = rg.loess("y ~ x + z", data := skewed(500))
    fit.save(tmp_path / "fit.json")
    found = rg.load(tmp_path / "fit.json").predict(data, se_fit=True)
    assert worst(found, fit.predict(data, se_fit=True)) < 0.2


@pytest.mark.parametrize("predictors", [1, 2])
@pytest.mark.parametrize("span", [0.01, 0.5, 1, 4])
def test_radii_are_those_of_the_rows(predictors, span):
    x = skewed(1000).to_numpy().T[:predictors].round(2)
    nodes = np.hstack([x[:, :50], 3 * x[:, :50] - 2])
    distances = np.sort(np.linalg.norm(x[:, None] - nodes[..., None], axis=0))
    expected = distances[:, int(1000 * min(span, 1)) - 1] * max(span, 1) ** 0.5
    assert_allclose(Reach(x, cells_of(x, 40), span)(nodes), expected)


def test_corners_have_the_weighted_moments_of_their_rows():
    rows, weights = skewed(50).to_numpy().T, np.arange(1.0, 51)
    found = np.vstack(corners(rows[:2], np.zeros(50, int), weights, rows[2]))
    assert_allclose(found.mean(axis=1), np.average(rows, axis=1, weights=weights))
    assert_allclose(np.cov(found, ddof=0)[:2], np.cov(rows, ddof=0, aweights=weights)[:2])
