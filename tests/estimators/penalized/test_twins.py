"""Of columns that are the same in the training rows, a lasso uses the first."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.estimators.penalized.test_path import awkward, worst_violation
from tests.simulate import RESPONSES


def with_twin(shape, family):
    """The twin differs from x1 in one row of fold 0."""
    data = awkward(*shape, 27)
    data.loc[0, "w"] = 1
    data["twin"] = (5 - 3 * data.x1).mask(data.index == 0, 9 * data.x1.max())
    terms = " + ".join(data.columns.drop(["y", "won", "count", "w", "u"]))
    return f"{RESPONSES[family]} ~ {terms}", data.assign(fold=data.index % 3)


@pytest.mark.parametrize("shape", [(60, 6), (60, 70), (30, 120)])
@pytest.mark.parametrize("family", RESPONSES)
def test_the_order_of_the_rows_chooses_no_twin(family, shape):
    formula, data = with_twin(shape, family)
    options = {"family": family, "weights": "w", "lambdas": [0.2, 0.05, 0.01, 0.002]}
    first, *others = (
        rg.lasso(formula, data.sample(frac=1, random_state=seed), **options) for seed in range(4)
    )
    assert not first.coef["copy"].any()
    losses = first.cross_validate(folds="fold").table["loss"]
    for other in others:
        assert_allclose(other.cross_validate(folds="fold").table["loss"], losses, rtol=1e-6)


@pytest.mark.parametrize("intercept", ["", " - 1"])
def test_a_twin_that_costs_less_is_used(intercept):
    data = awkward(60, 6, 0).eval("copy = -2 * x0")
    path = rg.lasso("y ~ x0 + x1 + copy" + intercept, data, weights="w", standardize=False)
    assert path.coef["copy"].any()
    assert worst_violation(path, data, "gaussian", 1, standardize=False) < 1e-8


def test_columns_that_are_nearly_the_same_are_both_on_offer():
    data = awkward(60, 6, 0)
    data["near"] = data.x0 + 1e-5 * data.x0.std() * np.sign(data.x0 @ data.y) * data.y
    path = rg.lasso("y ~ x0 + x1 + near", data, weights="w")
    assert path.coef["near"].any()
    assert worst_violation(path, data, "gaussian", 1) < 1e-8
