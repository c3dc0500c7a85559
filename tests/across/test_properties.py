import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.linalg import blocks
from tests.simulate import assert_same_fit, mixed

RIGHTS = [
    "x * g + z",
    "poly(x, 3) + h / z",
    "0 + g:h + x",
    "ns(x, 3) * h + C(k)",
    "x + z + I(x - z) + offset(u)",
]


@pytest.fixture(params=range(len(RIGHTS)), ids=RIGHTS)
def case(request):
    data = mixed(200, seed=request.param)
    return f"y ~ {RIGHTS[request.param]}", data.assign(z=data.z.mask(data.index % 17 == 0))


def test_row_order_does_not_matter(case, method):
    formula, data = case
    assert_same_fit(
        *(
            rg.lm(formula, each, weights="w", method=method)
            for each in (data, data.sample(frac=1, random_state=0))
        )
    )


def test_the_solver_and_the_block_size_do_not_matter(case, method, monkeypatch):
    expected = rg.lm(*case, weights="w")
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
    monkeypatch.setattr(blocks, "FEWEST_BLOCK_ROWS", 7)
    assert_same_fit(rg.lm(*case, weights="w", method=method), expected)


@pytest.mark.parametrize(("unit", "origin"), [(1e-12, 0), (1e12, 0), (1, 2.0**40)])
@pytest.mark.parametrize("right", ["x + z + g", "poly(x, 3) + z"])
def test_units_and_origin_do_not_matter(method, right, unit, origin):
    data = mixed().eval("x = floor(x * 64) / 64")
    fits = [
        rg.lm(f"y ~ {right}", each, method=method)
        for each in (data, data.assign(x=data.x * unit + origin))
    ]
    assert_allclose(*(fit.anova().table for fit in fits), rtol=1e-7)
    assert_allclose(*(fit.predict(interval="confidence") for fit in fits), rtol=1e-9)


def test_predicting_the_training_rows_gives_the_fitted_values(case, method):
    formula, data = case
    fit = rg.lm(formula, data, method=method)
    assert_allclose(fit.predict(data.loc[fit.fitted.index[::-3]]), fit.fitted[::-3])
    assert_allclose(fit.fitted + fit.residuals, data.y[fit.fitted.index])


def test_the_data_are_never_modified(case):
    formula, data = case
    before = data.copy(deep=True)
    fit = rg.lm(
        f"{formula} + spoil(u)", data, weights=data.w, env={"spoil": lambda v: v.__imul__(2)}
    )
    for result in (
        fit.summary(vcov=rg.cluster("k")),
        fit.check(),
        fit.predict(data),
        fit.augment(),
        rg.step(fit),
    ):
        str(result)
    pd.testing.assert_frame_equal(data, before)


PIECES = re.findall(
    r"\S+",
    """x z g h w y . 0 1 2 1e9 .5 + - * / : ^ ** %in% %% ( ) ( ) [ ] , = == > & | ! ~ ` " 'a'
    TRUE NA NULL I( C( log( poly( bs( ns( cut( factor( relevel( scale( ifelse( c( offset(
    quantile( mean( round( np.clip( as.numeric( df= é""",
)


@pytest.mark.filterwarnings("ignore::regress.RegressWarning")
def test_any_string_gives_a_model_or_a_regress_error(small):
    random, fitted = np.random.default_rng(0), 0
    for _ in range(6000):
        text = " ".join(random.choice(PIECES, random.integers(1, 7)))
        try:
            rg.lm(f"y ~ {text}{')' * (text.count('(') - text.count(')'))}", small, env={}).summary()
            fitted += 1
        except rg.RegressError:
            pass
    assert fitted > 100
