"""The bases: what they depend on, and what they refuse."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.transforms.smooths import thin_plate
from tests.estimators.additive.curves import curves

DATA = curves()
SMOOTHS = ["s(x)", "s(x, bs = 'cr')", "s(x, bs = 'ps')", "s(x, bs = 'cc')", "te(x, z)", "ti(x, z)"]


@pytest.mark.parametrize("smooth", SMOOTHS)
@pytest.mark.parametrize(("scale", "origin"), [(1e-100, 0), (-1e100, 0), (1, 1e7)])
def test_units_origin_and_order_are_nothing(smooth, scale, origin):
    moved = DATA.assign(x=DATA.x * scale + origin, y=(DATA.y + origin) * abs(scale))[::-1]
    fit, other = (rg.gam(f"y ~ {smooth}", data) for data in (DATA, moved))
    assert other.edf == pytest.approx(fit.edf, rel=1e-5)
    assert_allclose(other.residuals[::-1] / abs(scale), fit.residuals, atol=1e-5)


@pytest.mark.parametrize("smooth", [*SMOOTHS[:-1], "s(x, z)"])
def test_a_smooth_sums_to_zero_over_the_rows_used(smooth):
    data = DATA.assign(y=DATA.y.where(DATA.x < 2), w=DATA.w - 1)
    fit = rg.gam(f"y ~ {smooth}", data, weights="w", subset="z > 0.1")
    used = data.query("x < 2 and w > 0 and z > 0.1")
    assert_allclose(fit.model_matrix().loc[used.index].iloc[:, 1:].sum(), 0, atol=1e-9)
    assert_allclose(fit.coef, rg.gam(f"y ~ {smooth}", used, weights="w").coef, atol=1e-6)


def test_a_cyclic_smooth_repeats():
    fit = rg.gam("y ~ s(z, bs = 'cc')", DATA, knots={"z": [0, 1]})
    predicted = fit.predict({"z": [0, 1, 0.3, 1.3, -4.7]}).to_numpy()
    assert_allclose(predicted[[0, 2, 2]], predicted[[1, 3, 4]])


@pytest.mark.parametrize("basis", ["tp", "cr", "ps"])
def test_k_falls_to_the_number_of_distinct_values(basis):
    data = DATA.assign(x=DATA.z.mul(5).astype(int))
    fit = rg.gam(f"y ~ s(x, bs = '{basis}', fx = TRUE)", data)
    assert_allclose(fit.fitted, data.groupby("x").y.transform("mean"))


@pytest.mark.parametrize("variable", ["z", "u"])
def test_a_few_knots_stand_for_very_many_values(monkeypatch, variable):
    data = curves(2500).eval("y = y + sin(3 * u) + sin(12 * z)")
    few = rg.gam(f"y ~ s({variable})", data).predict(se_fit=True)
    monkeypatch.setattr(thin_plate, "MOST_KNOTS", 10_000)
    every = rg.gam(f"y ~ s({variable})", data).predict(se_fit=True)
    assert (abs(few["fit"] - every["fit"]) / every["se.fit"]).mean() < 0.1


@pytest.mark.parametrize("smooth", ["s(z)", "s(z, bs = 'cr')", "s(z, u)"])
def test_many_values_give_the_same_knots_in_any_order_and_on_dask(smooth):
    dd, data = pytest.importorskip("dask.dataframe"), curves(2500)
    parts = dd.from_pandas(data.sample(frac=1, random_state=0, ignore_index=True), npartitions=3)
    fit, other = (rg.gam(f"y ~ {smooth}", each) for each in (data, parts))
    assert_allclose(other.predict(DATA), fit.predict(DATA), atol=1e-7)


def test_a_far_outlier_does_not_straighten_the_rest():
    far = pd.concat([DATA, DATA[:1].assign(x=1e7)], ignore_index=True)
    assert rg.gam("y ~ g + s(x)", far).deviance < 1.1 * rg.gam("y ~ g + s(x)", DATA).deviance


def test_the_columns_of_many_rows_never_exist():
    n = 200_000
    data = {"x": np.linspace(0, 1, n), "y": np.sin(np.arange(n) ** 2.0)}
    tracemalloc.start()
    try:
        rg.gam("y ~ s(x, k = 100, bs = 'cr')", data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * n * 100 / 3


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("s(x, 4)", r"Write s\(x, df = 4\)"),
        ("s(won)", "more than 2 distinct values"),
        ("s(g)", "numbers, not labels"),
        ("s(x, bs = 'ts')", "select=True"),
        ("s(x, k = 2)", "k must be a whole number from 3"),
        ("s(x, k = 5, df = 7)", "df must be from 1 to 4"),
        ("s(x, z, bs = 'cr')", r"Use te\(\)"),
        ("s(z, I(2 * z))", "follows from the others"),
        ("te(x, z, k = 100)", "too many"),
        ("te(x, z, k = c(4, 4, 4))", "one for each variable"),
        ("log(s(x))", "a term by itself"),
    ],
)
def test_a_smooth_that_cannot_be_says_why(term, message):
    with pytest.raises(rg.RegressError, match=message):
        rg.gam(f"y ~ {term}", DATA)


def test_a_thin_plate_of_three_variables_is_mgcvs():
    fit = rg.gam("y ~ s(x, z, u, k = 20, fx = TRUE)", DATA)
    assert fit.deviance == pytest.approx(155.5866165)


def test_the_least_df_gives_a_straight_line():
    assert_allclose(rg.gam("y ~ s(x, df = 1)", DATA).fitted, rg.lm("y ~ x", DATA).fitted, atol=1e-4)


def test_a_thin_plate_needs_more_columns_than_its_plane():
    with pytest.raises(rg.RegressError, match="k must be a whole number from 4"):
        rg.gam("y ~ s(x, z, k = 3)", DATA)


@pytest.mark.parametrize(
    ("term", "knots", "message"),
    [
        ("s(z, bs = 'ps')", {"z": DATA.z.nsmallest(2).mean() + np.arange(-3, 11)}, "must cover"),
        ("s(z, bs = 'ps')", {"z": DATA.z.nlargest(2).mean() - np.arange(-3, 11)}, "must cover"),
        ("s(z, bs = 'ps', k = 6)", {"z": [0, 0.5, 1]}, "k = 6 needs 10 different knots"),
        ("s(x, z)", {"x": DATA.x[:40], "z": DATA.z[:39]}, "equally many"),
    ],
)
def test_knots_that_will_not_do_say_why(term, knots, message):
    with pytest.raises(rg.DataError, match=message):
        rg.gam(f"y ~ {term}", DATA, knots=knots)
