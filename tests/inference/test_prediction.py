import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg


def test_the_shape_follows_what_is_asked(small):
    fit = rg.lm("y ~ x", small)
    assert isinstance(fit.predict({"x": 3}), pd.Series)
    assert_allclose(fit.predict(small.iloc[3]), fit.fitted[3:4])
    assert fit.predict(se_fit=True).columns.tolist() == ["fit", "se.fit"]
    assert fit.predict(interval="prediction", se_fit=True).columns.tolist() == [
        "fit",
        "lwr",
        "upr",
        "se.fit",
    ]
    assert fit.predict(small[:0], interval="confidence").shape == (0, 3)
    assert_allclose(rg.lm("y ~ 1", small).predict(small[:2]), small.y.mean())


def test_a_weighted_interval_uses_the_new_rows_weights(small):
    fit, new = rg.lm("y ~ x", small, weights="1/w"), small[:4]
    own = fit.predict(new, interval="prediction")
    assert_allclose(own, fit.predict(new[["x"]], interval="prediction", weights=1 / new.w))
    assert_allclose(own[3:], fit.predict(new[3:], interval="prediction", weights=1 / 3))
    assert_allclose(own, fit.predict(interval="prediction")[:4])
    assert_allclose(
        own, fit.predict(new.rename(columns={"w": "v"}), interval="prediction", weights="1/v")
    )
    for unknown in (fit, fit.update(weights=small.w)):
        with pytest.raises(rg.DataError, match="Pass weights="):
            unknown.predict(new[["x"]], interval="prediction")


def test_what_an_aliased_fit_cannot_estimate_is_nan(small, method):
    fit = rg.lm("y ~ x + d", small.assign(d=2 * small.x), method=method)
    with pytest.warns(rg.RegressWarning, match="cannot estimate 1 prediction"):
        table = fit.predict({"x": [1e4, 3], "d": [2e4, 6.01]}, interval="confidence")
    assert_allclose(table[:1], rg.lm("y ~ x", small).predict({"x": [1e4]}, interval="confidence"))
    assert table.loc[1].isna().all()


@pytest.mark.parametrize("contrast", ["contr.treatment", "contr.sum"])
def test_an_empty_cell_cannot_be_predicted(small, method, contrast):
    data = small[(small.g != "b") | (small.h != "v")]
    fit = rg.lm("y ~ g * h", data, method=method, contrasts={"g": contrast})
    with pytest.warns(rg.RegressWarning, match="aliased"):
        assert_allclose(fit.predict({"g": ["b", "b"], "h": ["u", "v"]}), [4.9, np.nan])


def test_an_unseen_level_is_an_error_or_nan(small):
    fit, new = rg.lm("y ~ x + g", small), {"x": [1, 1], "g": ["new", "a"]}
    with pytest.raises(rg.DataError, match="unseen="):
        fit.predict(new)
    assert_allclose(fit.predict(new, unseen="nan"), [np.nan, fit.fitted[0]])


def test_numeric_levels_match_whatever_their_type(small):
    small["k"] = small.w % 2 * 100_000
    fit = rg.lm("y ~ C(k)", small)
    assert fit.coef.index[1] == "C(k)100000"
    assert_allclose(fit.predict({"k": [1e5, np.nan]}), [fit.coef.sum(), np.nan])
    assert rg.lm("y ~ C(k)", small.astype({"k": float})).coef.index[1] == "C(k)1e+05"


@pytest.mark.parametrize(
    "term", ["as.numeric(g)", "I(ordered(g) > 'a')", "relevel(g, 'c')", "factor(g, labels = 'L')"]
)
def test_the_order_of_levels_is_remembered(small, term):
    fit = rg.lm(f"y ~ {term}", small.astype({"g": "category"}))
    assert_allclose(fit.predict({"g": ["c"]}), fit.fitted[2])


def test_the_rows_of_the_fit_may_get_other_weights(small):
    fit = rg.lm("y ~ x", small, weights="1/w", subset="z > 2")
    own, expected = (
        fit.predict(rows, interval="prediction", weights="z") for rows in (None, small[small.z > 2])
    )
    pd.testing.assert_frame_equal(own, expected)


def test_zeros_and_ones_may_stand_for_a_logical(small):
    fit = rg.lm("y ~ b", small.assign(b=small.x > 4))
    assert_allclose(fit.predict({"b": [0, 1]}), fit.coef.cumsum())
    with pytest.raises(rg.DataError, match="column 'b' holds"):
        fit.predict({"b": [0, 2]})


def test_the_robust_error_of_a_term_is_that_of_its_centred_columns(small):
    fit = rg.lm("y ~ poly(x, 2) + z", small)
    columns, vcov = fit.model_matrix().iloc[:, 1:3], fit.vcov("HC1").iloc[1:3, 1:3]
    found = fit.predict(type="terms", se_fit=True, vcov="HC1")["se.fit"]["poly(x, 2)"]
    assert_allclose(found**2, (columns @ vcov * columns).sum(axis=1))
