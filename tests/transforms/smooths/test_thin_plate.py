"""The knots of a surface of very many points."""

import numpy as np
import pandas as pd
import pytest

import regress as rg
from regress.transforms.smooths import thin_plate


@pytest.mark.parametrize("draw", ["lognormal", "uniform"])
def test_a_few_knots_stand_for_all_the_points(draw, monkeypatch):
    random = np.random.default_rng(0)
    x, z = getattr(random, draw)(size=(2, 2100))
    y = np.sin(4 * np.log1p(x)) * np.log1p(z) + random.normal(0, 0.3, 2100)
    data = pd.DataFrame({"x": x, "z": x + z, "y": y})
    few = rg.gam("y ~ s(x, z)", data).predict(se_fit=True)
    monkeypatch.setattr(thin_plate, "MOST_KNOTS", 10_000)
    every = rg.gam("y ~ s(x, z)", data).predict(se_fit=True)
    assert (abs(few["fit"] - every["fit"]) / every["se.fit"]).mean() < 0.2
