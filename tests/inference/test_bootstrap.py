"""The bootstrap draws together the rows that the covariance allows to be correlated."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import regress as rg


def clustered():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"id": np.repeat(range(50), 10), "t": np.tile(range(10), 50)})
    z, v, u = (random.normal(size=50)[data.id] + 0.3 * random.normal(size=500) for _ in range(3))
    data = data.assign(z=z, x=z + v / 2, y=z + v / 2 + u, w=random.uniform(1, 3, 500))
    return data.assign(count=random.poisson(np.exp(data.y / 3)), state=data.id // 2)


DATA = clustered()
FITS = {
    "lm": lambda data, **given: rg.lm("y ~ x + offset(t / 9)", data, **given),
    "glm": lambda data, **given: rg.glm("count ~ x", data, family="poisson", **given),
    "ivreg": lambda data, **given: rg.ivreg("y ~ x | z", data, **given),
}


@pytest.mark.parametrize("kind", FITS)
def test_a_replicate_is_the_fit_of_the_drawn_clusters(kind):
    """The first two clusters have no weight, and so cannot be drawn."""
    data = DATA.assign(w=DATA.w * (DATA.id > 1) * (DATA.t != 3))
    found = FITS[kind](data, weights="w", vcov=rg.cluster("id")).bootstrap(n=3, seed=1)
    drawn = 2 + np.random.default_rng(1).integers(48, size=(3, 48))
    stacked = (pd.concat([data[data.id == each] for each in ids]) for ids in drawn)
    expected = [FITS[kind](each, weights="w").coef for each in stacked]
    assert_allclose(found.replicates, expected, atol=1e-5)
    assert "48 clusters of id" in str(found)


def test_its_errors_are_near_those_of_the_model():
    fit = rg.lm("y ~ x", DATA, vcov=rg.cluster("id"))
    assert_allclose(fit.bootstrap(n=500, seed=1).se, fit.se, rtol=0.15)
    rows = fit.bootstrap(n=500, seed=1, vcov="classical")
    assert_allclose(rows.se, fit.update(vcov="HC0").se, rtol=0.15)
    assert rows.replicates.equals(fit.update(vcov="HC3").bootstrap(n=500, seed=1).replicates)
    assert "drawing" not in str(rows)


def test_of_nested_groupings_the_coarsest_is_drawn():
    fit = rg.lm("y ~ x", DATA)
    kinds = rg.cluster("state"), rg.cluster("id", "state"), rg.cluster(DATA.state * 7)
    first, *others = (fit.bootstrap(n=5, seed=0, vcov=kind).replicates for kind in kinds)
    assert all(first.equals(each) for each in others)


def test_what_does_not_say_what_to_draw_is_refused():
    fit = rg.lm("y ~ x", DATA)
    with pytest.raises(rg.RegressError, match="both t and id, which cross"):
        fit.update(vcov=rg.cluster("id", "t")).bootstrap()
    with pytest.raises(rg.RegressError, match="supplied covariance matrix"):
        fit.update(vcov=fit.vcov()).bootstrap()
    with pytest.raises(rg.DataError, match="one cluster"):
        fit.bootstrap(vcov=rg.cluster(np.zeros(500)))


def test_newey_west_draws_blocks():
    x, u = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(2, 1003)))
    fit = rg.lm("y ~ x", {"x": x, "y": x + u}, vcov=rg.newey_west(lags=9))
    found = fit.bootstrap(n=1000, seed=0)
    assert_allclose(found.se, fit.se, rtol=0.1)
    assert (found.se > 1.5 * fit.update(vcov=None).se).all()
    assert "blocks of 10 rows" in str(found)
