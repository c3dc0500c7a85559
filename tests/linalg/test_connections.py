"""The degrees of freedom of absorbed effects are exact."""

import numpy as np
import pandas as pd
import pytest

import regress as rg
from regress.linalg import dependence


def absorbed_rank(factors, weights=None):
    """Each row comes twice, so that none is alone in a level."""
    data = pd.DataFrame({f"f{i}": np.tile(each, 2) for i, each in enumerate(factors)})
    formula = f"y ~ x | {' + '.join(data)}"
    data["x"], data["y"] = np.random.default_rng(0).normal(size=(2, len(data)))
    fit = rg.lm(formula, data, weights=None if weights is None else np.tile(weights, 2))
    return fit.nobs - fit.rank - fit.df_residual


def dense_rank(factors):
    return np.linalg.matrix_rank(np.hstack([pd.get_dummies(f).to_numpy(float) for f in factors]))


def grid(*sizes):
    return np.indices(sizes).reshape(len(sizes), -1)


@pytest.mark.parametrize("seed", range(40))
def test_sparse_random_designs(seed, monkeypatch):
    monkeypatch.setattr(dependence, "_FEW_LEVELS", [400, 5][seed % 2])
    random = np.random.default_rng(seed)
    rows, count = random.integers(20, 150), random.integers(3, 6)
    block = random.integers(random.integers(1, 5), size=rows)
    factors = [
        random.integers(random.integers(2, rows // 3), size=rows) + 1000 * block * (i != seed % 7)
        for i in range(count)
    ]
    assert absorbed_rank(factors, random.lognormal(size=rows)) == dense_rank(factors)


def test_many_small_blocks():
    g, a, b, c = grid(1200, 2, 2, 2)
    assert absorbed_rank([4 * g + 2 * a + b, 4 * g + 2 * a + c, 4 * g + 2 * b + c]) == 7 * 1200


def test_trade_between_pairs_in_years_takes_no_more_solves(monkeypatch):
    monkeypatch.delattr(dependence, "_hidden")
    i, j, t = grid(41, 42, 40)
    rank = absorbed_rank([100 * i + j, 100 * i + t, 100 * j + t])
    assert rank == 41 * 42 * 40 - 40 * 41 * 39


def test_age_period_and_cohort_in_many_blocks():
    g, age, period = grid(600, 3, 3)
    rank = absorbed_rank([9 * g + age, 9 * g + period, 9 * g + period - age])
    assert rank == 600 * dense_rank([age[:9], period[:9], (period - age)[:9]])


def test_age_period_and_cohort_in_one_large_block():
    age, period = np.random.default_rng(0).integers(1700, size=(2, 40_000))
    factors = [age, period, period - age]
    assert absorbed_rank(factors) == sum(len(set(each)) for each in factors) - 3


def test_what_cannot_be_counted_is_refused(monkeypatch):
    for name, value in {"MOST_DENSE": 10, "_FEW_LEVELS": 10, "_PROBES": (8,)}.items():
        monkeypatch.setattr(dependence, name, value)
    factors = list(np.random.default_rng(0).integers(60, size=(4, 150)))
    with pytest.raises(rg.DataError, match="cannot be counted"):
        absorbed_rank(factors)
