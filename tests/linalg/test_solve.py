import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.design import matrix
from regress.linalg import blocks
from tests.dense import exact_coefficients
from tests.simulate import assert_same_fit, mixed


def test_coefficients_match_lstsq(method):
    data = mixed()
    fit = rg.lm("y ~ x * g + poly(z, 2) * h", data, weights="w", method=method)
    root = np.sqrt(data.w.to_numpy())
    expected = np.linalg.lstsq(
        fit.model_matrix().to_numpy() * root[:, None], data.y * root, rcond=None
    )
    assert_allclose(fit.coef, expected[0], rtol=1e-9)
    assert_allclose(fit.rss, expected[1], rtol=1e-10)


@pytest.mark.parametrize("repeats", [1, 100])
def test_ill_conditioned_columns_are_kept_and_cholesky_declines(repeats):
    x = np.linspace(-9, -3, 80)
    data = pd.concat([pd.DataFrame({"x": x, "y": np.sin(3 * x)})] * repeats)
    fit = rg.lm("y ~ poly(x, 10, raw = TRUE)", data)
    assert_allclose(fit.coef, exact_coefficients(fit.model_matrix()[:80], data.y[:80]), rtol=1e-8)
    with pytest.raises(rg.DataError, match='"qr"'):
        fit.update(method="cholesky")


@pytest.mark.parametrize(
    ("right", "aliased"),
    [
        ("x + z + I(x + 2 * z) + u", ["I(x + 2 * z)"]),
        ("I(0 * x) + I(0 * x + 0.1) + z", ["I(0 * x)", "I(0 * x + 0.1)"]),
        ("I(x/10 + 0.2 - x/10) + z", ["I(x/10 + 0.2 - x/10)"]),
        ("I(x + 1e9) + I(z + 1e9 + x) + z", ["z"]),
        ("g + I(g == 'a') + x", ['I(g == "a")TRUE']),
    ],
)
def test_the_later_of_dependent_columns_is_aliased(method, right, aliased):
    coef = rg.lm(f"y ~ {right}", mixed(), method=method).coef
    assert coef.index[coef.isna()].tolist() == aliased


def test_float32_rounding_counts_as_dependence(method):
    data = mixed().astype({"x": "float32", "z": "float32"})
    assert np.isnan(rg.lm("y ~ x + z + s", data.assign(s=data.x + data.z), method=method).coef["s"])


def test_a_nearly_dependent_column_is_not_aliased_on_large_data():
    data = mixed(20_000)
    fit = rg.lm("y ~ x + I(x + 1e-8 * z)", data)
    assert fit.rank == 3
    assert fit.rss == pytest.approx(rg.lm("y ~ x + z", data).rss, rel=1e-6)


def test_a_small_residual_sum_of_squares_is_accurate(method):
    data = mixed()
    fit = rg.lm("I(1e6 * x + 1e-3 * u) ~ x", data, method=method)
    assert fit.rss == pytest.approx(1e-6 * rg.lm("u ~ x", data).rss, rel=1e-5)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units_do_not_overflow(unit):
    data = mixed(5000)
    scaled, plain = (
        rg.lm("y ~ x + z", frame).summary().coefficients
        for frame in (data.assign(x=data.x * unit), data)
    )
    assert_allclose(scaled["t value"], plain["t value"], rtol=1e-9)


@pytest.mark.parametrize(
    "right",
    [
        "x + C(k)",
        "C(k) * x + g",
        "0 + C(k):g + z",
        "C(k, sum) * poly(z, 2)",
        "poly(z, 2) * C(k, helmert) + C(k %/% 2)",
    ],
)
@pytest.mark.parametrize("weights", [None, "w"])
def test_integer_codes_give_what_dummies_give(monkeypatch, method, right, weights):
    data = mixed(900)
    dense = rg.lm(f"y ~ {right}", data, weights=weights, method=method)
    expected = dense.predict(interval="confidence")
    robust = {kind: dense.vcov(kind) for kind in ("HC1", "HC3", rg.cluster("g", "w", fix=True))}
    monkeypatch.setattr(matrix, "WIDE_CELLS", 0)
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
    monkeypatch.setattr(blocks, "FEWEST_BLOCK_ROWS", 400)
    coded = dense.update()
    assert_same_fit(coded, dense)
    for fit in (coded, dense):  # a fit made with dummies may meet enough rows to use codes
        assert_allclose(fit.predict(interval="confidence"), expected, rtol=1e-8)
        for kind, covariance in robust.items():
            assert_allclose(fit.vcov(kind), covariance, rtol=1e-6, atol=1e-9)
