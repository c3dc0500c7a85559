import tracemalloc

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import regress as rg
from regress.linalg import solve
from tests.simulate import mixed


def test_a_nested_factor_stays_on_the_sparse_path(monkeypatch):
    data = mixed(20_000).assign(town=lambda d: d.index % 200, county=lambda d: d.town // 10)
    monkeypatch.delattr(solve, "factorize")
    assert rg.lm("y ~ x + C(county) + C(town)", data).rank == 201


def test_the_matrix_of_a_large_fit_never_exists(method):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(400_000, 21))).add_prefix("x")
    snapshot = data.memory_usage().sum() * pd.__version__.startswith("2.")
    tracemalloc.start()
    with threadpool_limits(2):
        rg.lm("x0 ~ .", data, method=method).summary()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - snapshot < data.memory_usage().sum() / 4


def test_a_zero_of_the_polynomial_contrasts_makes_no_column(method):
    size = pd.Categorical(list("SMLSMLMM"), list("SML"), ordered=True)
    data = pd.DataFrame({"y": [1, 3, 4, 2, 3, 6, 9, 8], "size": size, "g": list("aaaaaabb")})
    fit = rg.lm("y ~ g + g:size", data, method=method, contrasts={"size": "contr.poly"})
    assert np.isnan(fit.coef["gb:size.L"])
    assert fit.coef.abs().max() < 10
