"""Dask's threads share one model, and so may a user's. Here they take turns as often as can be."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

THREADS = 8


@pytest.fixture(autouse=True)
def _hasty():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


@pytest.fixture
def partitioned():
    dask, dd = pytest.importorskip("dask"), pytest.importorskip("dask.dataframe")
    with dask.config.set(scheduler="threads", num_workers=THREADS):
        yield lambda data: dd.from_pandas(data, npartitions=THREADS)


def panel(n):
    rng = np.random.default_rng(0)
    x, k = rng.normal(size=n), 7919 * rng.permutation(np.arange(n) // 4)
    return pd.DataFrame({"x": x, "k": k, "y": x + rng.normal(size=n)})


def test_partitions_find_their_absorbed_levels(partitioned):
    data = panel(100_000)
    expected = rg.lm("y ~ x | k", data).coef
    for _ in range(5):
        assert_allclose(rg.lm("y ~ x | k", partitioned(data)).coef, expected)


def test_threads_predict_from_one_model(tmp_path):
    data = panel(100_000)
    fit = rg.lm("y ~ x | k", data)
    fit.save(tmp_path / "model.json")
    parts = [data[i::5000] for i in range(THREADS)]
    with ThreadPoolExecutor(THREADS) as pool:
        for _ in range(5):
            found = pd.concat(pool.map(rg.load(tmp_path / "model.json").predict, parts))
            assert_allclose(found, fit.fitted[found.index])


def test_partitions_leave_the_warning_filters_alone(partitioned):
    fit = rg.lm("y ~ bs(x, knots = 0)", partitioned(panel(4000)))
    before = list(warnings.filters)
    for _ in range(3):
        fit.average_effects()
        assert warnings.filters == before
