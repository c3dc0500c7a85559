"""Input past a limit is refused before it costs memory."""

import tracemalloc
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import regress as rg
from regress.linalg.solution import Solution


def columns(rows, count):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, count + 1))).add_prefix("x")


@contextmanager
def within_megabytes(most):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < most * 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("right", "message"),
    [
        (".^12", "10,000 columns"),
        ("*".join(f"x{i}" for i in range(1, 41)), "10,000 columns"),
        (":".join(f"x{i}" for i in range(1, 41)), "10,000 columns"),
        ("C(x1) * C(x2)", r"C\(x1\):C\(x2\) brings the model to 40,000 columns"),
        ("poly(x1, 1e9, raw = TRUE)", "degree"),
        ("poly(x1, x2, x3, x4, degree = 50)", "10,000 columns"),
        ("bs(x1, df = 1e9)", "10,000"),
        ("bs(x1, df = 6000) + ns(x2, df = 6000)", "12,001 columns"),
        ("cut(x1, 1e9)", "10,000"),
        ("I(x1 %in% 1:1e12)", "10,000"),
        ("(" * 10_000 + "x1" + ")" * 10_000, "100 deep"),
        ("log(" * 101 + "x1" + ")" * 101, "100 deep"),
        ("I(" + "-" * 10_000 + "x1)", "100 deep"),
        ("I(" + "x1^" * 10_000 + "x1)", "100 deep"),
    ],
    ids=lambda text: text[:30],
)
def test_too_large_a_formula_is_refused_in_little_memory(right, message):
    data = columns(200, 40)
    with within_megabytes(20), pytest.raises(rg.FormulaError, match=message):
        rg.lm(f"x0 ~ {right}", data)


def test_a_polynomial_of_many_variables_is_counted_exactly():
    right = f"poly({', '.join(f'x{i}' for i in range(1, 13))}, degree = 2)"
    assert rg.lm(f"x0 ~ {right}", columns(200, 12)).rank == 91


def test_few_rows_of_many_columns_take_little_memory():
    data = columns(50, 3000)
    with within_megabytes(50):
        assert rg.lm("x0 ~ .", data).rank == 50


def test_two_way_clusters_beside_a_wide_factor_take_little_memory():
    data = columns(50_000, 1).assign(firm=lambda d: d.index // 50, year=lambda d: d.index % 50)
    fit = rg.lm("x0 ~ x1 + C(firm)", data)
    with within_megabytes(200):
        fit.vcov(rg.cluster("firm", "year", fix=True))


def test_an_aliased_column_costs_drop1_no_refits(monkeypatch):
    fit = rg.lm("x0 ~ . + I(x1 + x2)", columns(300, 100))
    monkeypatch.delattr(Solution, "regress")
    assert fit.drop1().table["Df"].iloc[1:].tolist() == [0, 0, *[1] * 98, 0]


def test_an_identifier_is_refused_by_name():
    with pytest.raises(rg.FormulaError, match="factor id has 100,000 levels"):
        rg.lm("x0 ~ id", columns(100_000, 0).assign(id=lambda d: "id" + d.index.astype(str)))


def test_long_and_deep_formulas_within_the_limits_fit():
    data = columns(20, 2000)
    assert rg.lm("x0 ~ " + " + ".join(data.columns[1:]), data).rank == 20
    assert rg.lm("x0 ~ I(" + " + ".join(["x1"] * 5000) + ")", data).rank == 2
    assert rg.lm("x0 ~ " + "abs(" * 99 + "x1" + ")" * 99, data).rank == 2
