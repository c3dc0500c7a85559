"""Firth's fit is logistf's, and the maximum of the penalized likelihood as numpy writes it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import regress as rg
from tests.across.awkward import random_model


def firth(formula, data, **options):
    return rg.glm(formula, data, family="binomial", firth=True, **options)


def separated(seed, n=30):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(n, 3)), columns=list("xzv"))
    return data.assign(y=(data.x + data.z > 0.3) * 1, g=random.choice(list("abc"), n))


def loss(b, matrix, y):
    chances = special.expit(linear := matrix @ b)
    information = matrix.T * (chances * (1 - chances)) @ matrix
    return 2 * (np.logaddexp(0, linear) - y * linear).sum() - np.linalg.slogdet(information)[1]


def test_it_agrees_with_logistf(auto):
    data = auto.eval("y = mpg > 30")
    fit = firth("y ~ horsepower + C(cylinders) + offset(year / 10)", data, weights="origin")
    found = np.column_stack([fit.coef, fit.se, fit.confint(), fit.p_values])
    expected = [
        [-2.598662419, 1.7051986052, -7.65913740, 0.268975670, 0.078628822],
        [0.553592107, 2.0622927665, -4.74307966, 5.849205508, 0.791027118],
    ]
    assert_allclose(found[[0, -1]], expected, rtol=2e-5)
    fit = firth("y ~ horsepower + C(origin)", data)
    assert_allclose(fit.drop1().table["LRT"][1:], [101.5640484, 29.9244515], rtol=1e-7)
    assert fit.anova().table["Deviance"].iloc[-1] == pytest.approx(29.9244515)


@pytest.mark.parametrize("seed", range(3))
def test_separated_data_have_a_maximum_and_a_profile(seed):
    fit = firth("y ~ x + z + v", data := separated(seed))
    matrix, y, b = fit.model_matrix().to_numpy(), data.y.to_numpy(), fit.coef.to_numpy()
    assert_allclose(optimize.minimize(loss, b + 0.1, (matrix, y)).x, b, atol=1e-4)

    def rise(value):
        held = optimize.minimize(lambda rest: loss(np.append(rest, value), matrix, y), b[:-1])
        return held.fun - loss(b, matrix, y)

    assert_allclose([*map(rise, fit.confint("v").iloc[0])], stats.chi2.isf(0.05, 1), rtol=1e-4)
    assert fit.p_values["v"] == pytest.approx(stats.chi2.sf(rise(0), 1), rel=1e-5)


def test_units_counts_aliases_and_zero_weights_do_not_matter():
    data = separated(4).eval("x = floor(x)").assign(w=1)
    fit = firth("y ~ x + g", data)
    cells = data.groupby(["x", "g"]).y.agg(["sum", "size"]).reset_index()
    others = [
        firth("cbind(sum, size - sum) ~ x + g", cells),
        firth("y ~ I(1e7 * x + 1e9) + g", pd.concat([separated(5).assign(w=0), data]), weights="w"),
        firth("y ~ x + I(2 * x) + g", data, method="qr"),
    ]
    for other in others:
        assert_allclose(other.p_values.dropna()[1:], fit.p_values[1:], rtol=1e-5)
        assert_allclose(other.predict(data, se_fit=True), fit.predict(data, se_fit=True), rtol=1e-5)


def test_its_sandwich_is_that_of_the_rows_with_their_halves():
    fit = firth("y ~ x + g", data := separated(1))
    matrix, chances = fit.model_matrix().to_numpy(), fit.fitted.to_numpy()
    h = (np.linalg.qr(matrix * np.sqrt(chances * (1 - chances))[:, None])[0] ** 2).sum(axis=1)
    half = fit.vcov().to_numpy() @ (matrix.T * (data.y.to_numpy() - chances + h * (0.5 - chances)))
    assert_allclose(fit.vcov("HC0"), half @ half.T, rtol=1e-5)
    table = fit.tidy(vcov="HC0")
    assert_allclose(table["statistic"], table["estimate"] / table["std_error"])


def test_a_file_a_pickle_and_an_update_keep_it(tmp_path):
    fit = firth("y ~ x + g", data := separated(2))
    fit.save(tmp_path / "fit.json")
    for other in (rg.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(fit)), fit.update()):
        assert str(other.summary()) == str(fit.summary())
    plain = rg.glm("y ~ x + g", data, family="binomial")
    assert_allclose(plain.update(firth=True).coef, fit.coef)
    assert_allclose(fit.update(firth=False).coef, plain.coef)


def test_dask_gives_the_same_fit():
    parts = pytest.importorskip("dask.dataframe").from_pandas(data := separated(2), npartitions=2)
    assert_allclose(firth("y ~ x", parts).p_values, firth("y ~ x", data).p_values, rtol=1e-5)


def test_the_warning_of_separation_offers_it():
    with pytest.warns(rg.RegressWarning, match="firth=True"):
        rg.glm("y ~ x + z", separated(0), family="binomial")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: firth("y ~ x", d, link="probit"), "logit link"),
        (lambda d: firth("y ~ x | g", d), "absorbs no effects"),
        (lambda d: rg.anova(firth("y ~ x", d), firth("y ~ x + v", d)), "its own penalty"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rg.RegressError, match=message):
        call(separated(0))


def test_a_test_that_finds_a_higher_peak_is_nan():
    model = random_model(np.random.default_rng(486), "Firth")
    fit = model.fit()
    with pytest.warns(rg.RegressWarning, match="higher peak"):
        p_values = fit.p_values
    assert p_values[["x", "gr"]].isna().tolist() == [False, True]


@pytest.mark.filterwarnings("ignore:the penalized likelihood has a higher peak")
def test_a_small_signed_root_is_the_same_with_weights_and_with_copies():
    data = random_model(np.random.default_rng(486), "Firth", False).data.query("zeroed > 0")
    formula = "won ~ C(t) + C(f) + C(c) + s + x + z + g"
    weighted, copied = (
        fit.summary().coefficients["z value"]["gc"]
        for fit in (
            firth(formula, data, weights="zeroed"),
            firth(formula, data.loc[data.index.repeat(data.zeroed)]),
        )
    )
    assert abs(weighted) < 0.01
    assert weighted == pytest.approx(copied, rel=1e-3)
