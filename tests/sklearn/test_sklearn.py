import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

pytest.importorskip("sklearn")

import sklearn
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import estimator_checks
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


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_scikit_learns_checks_of_names_and_output(check):
    getattr(estimator_checks, check)("FormulaTransformer", FormulaTransformer())


@pytest.mark.parametrize(
    "right",
    [
        "{x} * {g} + poly({z}, 2)",
        'I({g} == "x1") + log({z})',
        "i({g}) + i({g}, {x})",
        "{g} / {x}",
    ],
)
def test_a_fit_on_an_array_takes_the_names_that_it_is_given(right):
    data = DATA[["x", "z", "g"]].replace({"g": {"b": "x1"}}).rename(columns={"z": "my z"})
    formula = "~ " + right.format(x="x0", z="x1", g="x2")
    names = FormulaTransformer(formula).fit(data.to_numpy()).get_feature_names_out(data.columns)
    expected = rg.model_matrix("~ " + right.format(x="x", z="`my z`", g="g"), data).columns[1:]
    assert names.tolist() == expected.tolist()


@pytest.mark.parametrize("unnamed", [np.asarray, lambda x: x.set_axis([0, 1], axis=1)])
def test_a_fit_without_names_takes_a_frame_by_position(unnamed):
    x, expected = DATA[["x", "z"]], rg.lm("y ~ x + log(z)", DATA).fitted
    regressor = FormulaRegressor("~ x0 + log(x1)").fit(x.set_axis(["x0", "x1"], axis=1), DATA.y)
    assert not hasattr(regressor.fit(unnamed(x), DATA.y), "feature_names_in_")
    with pytest.warns(UserWarning, match="fitted without feature names"):
        assert_allclose(regressor.predict(x), expected)
    assert_allclose(regressor.predict(unnamed(x)), expected)
    assert_allclose(regressor.predict({"x1": x.z, "x0": x.x}), expected)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize(
    "levels", [["low", "high"], ["a", "B"], [10, 2], [2.0, 1.0], [True, False]]
)
def test_classes_are_sorted_whatever_the_order_of_a_factor(link, levels):
    data = DATA[["x", "g"]].assign(risk=pd.Categorical.from_codes(DATA.won * 1, levels))
    data["risk"] = data.risk.cat.as_ordered() if link == "probit" else data.risk
    named = FormulaClassifier("risk ~ .", link=link).fit(data, data.risk)
    second = data.assign(risk=data.risk == max(levels))
    chances = rg.glm("risk ~ x + g", second, family="binomial", link=link).fitted
    assert named.classes_.tolist() == sorted(levels)
    assert_allclose(named.predict_proba(data)[:, 1], chances, rtol=1e-6)
    assert ((named.decision_function(data) > 0) == (chances > 0.5)).all()
    assert ((named.predict(data) == max(levels)) == (chances > 0.5)).all()
    assert named.score(data) == ((chances > 0.5) == second.risk).mean()
    assert get_scorer("roc_auc")(named, data, data.risk) == roc_auc_score(second.risk, chances)


def test_rs_pair_of_default_contrasts_passes_through():
    data, pair = DATA.assign(g=pd.Categorical(DATA.g, ordered=True)), ("contr.sum", "contr.poly")
    names = FormulaTransformer("~ g", contrasts=pair).fit(data).get_feature_names_out()
    assert names.tolist() == ["g.L", "g.Q"]
    for kind in (FormulaRegressor, FormulaClassifier):
        assert "g.Q" in kind("~ g", contrasts=pair).fit(data, data.won).model_.coef


def test_a_classifier_sorts_its_left_side_and_refuses_a_missing_value():
    classifier = FormulaClassifier("h ~ x + y").fit(DATA)
    assert classifier.classes_.tolist() == ["hi", "lo"]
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


@pytest.mark.filterwarnings("ignore:the data are separated")
def test_a_separated_row_has_a_finite_score():
    data = pd.DataFrame({"x": [0, 0, 0, 0, 1, 1]})
    scores = FormulaClassifier("~ x").fit(data, [0, 1, 0, 1, 1, 1]).decision_function(data)
    assert scores.tolist() == pytest.approx([0] * 4 + [40] * 2)
