import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg

pytest.importorskip("sklearn")

import sklearn
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from regress.sklearn import FormulaClassifier, FormulaRegressor, FormulaTransformer
from tests.simulate import outcomes

DATA = outcomes().assign(said=lambda d: np.where(d.won, "yes", "no"))


def faulty_checks(estimator):
    if sklearn.__version__.startswith("1.6.") and isinstance(estimator, FormulaClassifier):
        return {"check_sample_weight_equivalence_on_dense_data": "its two fits get other labels"}
    return {}


@pytest.mark.filterwarnings("ignore::regress.RegressWarning")
@parametrize_with_checks(
    [FormulaRegressor(), FormulaClassifier(), FormulaTransformer()],
    expected_failed_checks=faulty_checks,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::regress.RegressWarning")
@pytest.mark.parametrize("shape", [(200, 3), (15, 30)])
def test_a_classifiers_weights_are_repeated_rows(shape):
    random = np.random.default_rng(0)
    x, y, counts = random.random(shape), *(random.integers(n, size=shape[0]) for n in (2, 5))
    weighted = FormulaClassifier().fit(x, y, counts)
    repeated = FormulaClassifier().fit(x.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.predict_proba(x), repeated.predict_proba(x), rtol=1e-6)


def test_a_transformer_keeps_what_it_learned_and_no_rows():
    right = "poly(x, 2) + ns(z, 3) + g * scale(u)"
    transformer = FormulaTransformer(f"y ~ {right}").set_output(transform="pandas").fit(DATA)
    expected = rg.model_matrix(f"~ {right}", DATA).iloc[[7, 3], 1:]
    found = pickle.loads(pickle.dumps(transformer)).transform(DATA.drop(columns="y").iloc[[7, 3]])
    assert (found.index.tolist(), list(found)) == ([7, 3], list(expected))
    assert_allclose(found, expected)
    assert len(pickle.dumps(transformer.fit(outcomes(20_000)))) < 20_000


def test_a_missing_value_or_a_new_level_spoils_only_its_own_terms():
    transformer = FormulaTransformer("~ x + g + x:z + z", unseen="nan").fit(DATA)
    found = transformer.transform({"x": [np.nan, 2, 3], "g": ["b", "q", "c"], "z": [1, 2, 3]})
    nan = np.nan
    assert_allclose(found, [[nan, 1, 0, 1, nan], [2, nan, nan, 2, 4], [3, 0, 1, 3, 9]])
    with pytest.raises(rg.DataError, match="new level 'q'"):
        transformer.set_params(unseen="error").transform({"x": [1], "g": ["q"], "z": [1]})


def test_a_tree_on_a_formula():
    pipeline = make_pipeline(FormulaTransformer("~ 0 + g"), DecisionTreeRegressor()).fit(
        DATA, DATA.y
    )
    assert_allclose(pipeline.predict(DATA), DATA.groupby("g").y.transform("mean"))


@pytest.mark.parametrize(
    ("left", "y"), [("", "said"), ("said", "said"), ("said", None), ("won", None), ("", "won")]
)
def test_a_classifier_is_the_glm(left, y):
    classifier = FormulaClassifier(f"{left} ~ x + g").fit(DATA, y and DATA[y], sample_weight=DATA.w)
    chances = rg.glm("won ~ x + g", DATA, family="binomial", weights="w").fitted
    assert_allclose(classifier.predict_proba(DATA)[:, 1], chances)
    assert classifier.score(DATA, y and DATA[y]) == ((chances > 0.5) == DATA.won).mean()


def test_a_classifier_follows_the_order_of_a_factor_and_refuses_a_missing_value():
    classifier = FormulaClassifier("h ~ x + y").fit(DATA, DATA.h)
    assert classifier.classes_.tolist() == ["lo", "hi"]
    with pytest.raises(rg.DataError, match="position 0 has a missing value"):
        classifier.predict(DATA.assign(x=np.nan))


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
