import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg

pytest.importorskip("sklearn")

from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from regress.sklearn import FormulaRegressor


def test_cross_val_score_agrees_with_cross_validate(auto):
    scores = cross_val_score(
        FormulaRegressor("~ ns(weight, 3)"),
        auto,
        auto.mpg,
        cv=KFold(4),
        scoring="neg_mean_squared_error",
    )
    assert -scores.mean() == pytest.approx(
        rg.lm("mpg ~ ns(weight, 3)", auto).cross_validate(folds=np.arange(392) // 98).mse
    )


def test_the_response_may_come_from_either_side(auto):
    expected = cross_val_score(FormulaRegressor("~ weight"), auto, auto.mpg)
    assert_allclose(cross_val_score(FormulaRegressor("mpg ~ weight"), auto), expected)
    assert_allclose(cross_val_score(FormulaRegressor("mpg ~ weight"), auto, auto.mpg), expected)
    assert_allclose(
        cross_val_score(FormulaRegressor("mpg ~ ."), auto[["weight"]], auto.mpg), expected
    )


def test_a_left_side_that_is_not_y_is_refused(auto):
    with pytest.raises(rg.DataError, match="differs from y"):
        FormulaRegressor("log(mpg) ~ weight").fit(auto, auto.mpg)


def test_a_grid_search_over_formulas(auto):
    grid = {"formula": ["~ horsepower", "~ poly(horsepower, 2)", "~ acceleration"]}
    search = GridSearchCV(FormulaRegressor(), grid, cv=KFold(5, shuffle=True, random_state=0)).fit(
        auto, auto.mpg
    )
    assert search.best_estimator_.model_.formula == "y ~ poly(horsepower, 2)"


def test_a_pipeline_with_arrays_and_weights(auto):
    x, pipeline = (
        auto[["weight", "year"]],
        make_pipeline(StandardScaler(), FormulaRegressor("~ x0 * x1")),
    )
    pipeline.fit(x, auto.mpg, formularegressor__sample_weight=auto.cylinders)
    assert_allclose(
        pipeline.predict(x), rg.lm("mpg ~ weight * year", auto, weights="cylinders").fitted
    )
