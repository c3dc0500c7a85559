"""Scores are scikit-learn's, however the rows are held."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regress as rg
from regress.inference.accuracy import (
    Forecasts,
    confusion_counts,
    errors_of_chances,
    errors_of_numbers,
)
from tests.simulate import outcomes

metrics = pytest.importorskip("sklearn.metrics")

DATA = outcomes(400)
TRAIN, TEST = DATA[:250], DATA[250:]
OF_NUMBERS = [
    lambda: rg.lm("y ~ x + g + offset(z)", TRAIN, weights="w"),
    lambda: rg.lm("y ~ x | k", TRAIN, weights="w"),
    lambda: rg.ivreg("y ~ x | I(x + u)", TRAIN, weights="w"),
    lambda: rg.lasso("y ~ x + g", TRAIN, weights="w").model(0.05),
    lambda: rg.lmer("y ~ x + (1 | k)", TRAIN, weights="w"),
    lambda: rg.gam("y ~ s(x)", TRAIN, weights="w"),
]


def of_numbers(y, predicted, weights=None):
    each = metrics.mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
    mse, *others = (metric(y, predicted, sample_weight=weights) for metric in each)
    return [np.sqrt(mse), *others]


def of_chances(y, p, weights=None):
    each = metrics.log_loss, metrics.brier_score_loss, metrics.roc_auc_score
    wrong = np.average((p > 0.5) != y, weights=weights)
    return [*(metric(y, p, sample_weight=weights) for metric in each), wrong]


@pytest.mark.parametrize("make", OF_NUMBERS)
def test_numbers_are_weighed_as_in_the_fit(make):
    fit = make()
    predicted = fit.predict(TEST)
    assert_allclose(fit.score(TEST).iloc[0], [*of_numbers(TEST.y, predicted, TEST.w), 150, 0])
    assert_allclose(fit.score(TEST, weights=1).iloc[0, :3], of_numbers(TEST.y, predicted))
    assert_allclose(fit.score().iloc[0, :3], of_numbers(TRAIN.y, fit.fitted, TRAIN.w))


@pytest.mark.parametrize("right", ["x + g", "g"])  # the second has ties
@pytest.mark.parametrize("penalized", [False, True])
def test_chances(right, penalized):
    fit = (rg.ridge if penalized else rg.glm)(f"won ~ {right}", TRAIN, family="binomial")
    fit = fit.model(0.01) if penalized else fit
    p = fit.predict(TEST)
    assert_allclose(fit.score(TEST).iloc[0, :4], of_chances(TEST.won, p))
    assert_allclose(fit.score(TEST, weights=TEST.w).iloc[0, :4], of_chances(TEST.won, p, TEST.w))
    table = metrics.confusion_matrix(TEST.won, p > 0.4)
    assert_array_equal(fit.confusion(TEST, threshold=0.4), table.T)


@pytest.mark.parametrize(("left", "undo"), [("log(price)", np.exp), ("sqrt(price)", np.square)])
def test_scores_in_the_units_of_the_response(left, undo):
    train, test = (each.assign(price=10 + np.exp(each.y / 3)) for each in (TRAIN, TEST))
    for fit in (rg.lm(f"{left} ~ x", train), rg.lasso(f"{left} ~ x + g", train).model(0.001)):
        expected = of_numbers(test.price, undo(fit.predict(test)))
        assert_allclose(fit.score(test, back_transform=True).iloc[0, :3], expected)
        assert f"On the scale of {left}" in repr(fit.score(test))


def test_counts_of_trials_are_so_many_rows():
    counts = DATA.groupby(["g", "k"], observed=True).won.agg(a="sum", n="size").reset_index()
    rows = rg.glm("won ~ g + k", DATA, family="binomial")
    for fit in (
        rg.glm("cbind(a, n - a) ~ g + k", counts, family="binomial"),
        rg.glm("I(a / n) ~ g + k", counts, family="binomial", weights="n"),
    ):
        assert_allclose(fit.score(counts).iloc[0, :4], rows.score(DATA).iloc[0, :4])
        assert_array_equal(fit.confusion(counts), rows.confusion(DATA))


def test_labels_keep_their_meaning_in_rows_of_one_class():
    data = DATA.assign(won=np.where(DATA.won, "yes", "no"))
    fit, yes = rg.glm("won ~ x", data, family="binomial"), data.query("won == 'yes'")
    assert fit.confusion(yes).sum().to_dict() == {"no": 0, "yes": len(yes)}
    assert_allclose(fit.score(yes).log_loss, -np.log(fit.predict(yes)).mean())
    assert fit.score(yes).auc.isna().all()


def test_a_sure_mistake_has_its_exact_loss():
    fit, row = rg.glm("won ~ x", TRAIN, family="binomial"), pd.DataFrame({"won": [0]})
    row["x"] = 100 / fit.coef["x"]
    assert_allclose(fit.score(row).log_loss, fit.predict(row, type="link"))


def test_many_classes():
    random = np.random.default_rng(0)
    y, p = random.integers(3, size=200), random.dirichlet([1, 1, 1], 200)
    found = Forecasts(y.astype(float), p, np.ones(200), ("a", "b", "c"), 0, ())
    brier = ((p - np.eye(3)[y]) ** 2).sum(axis=1).mean() / 2
    auc = metrics.roc_auc_score(y, p, multi_class="ovo")
    expected = [metrics.log_loss(y, p), brier, auc, np.mean(p.argmax(axis=1) != y)]
    assert_allclose([*errors_of_chances(found).values()], expected)
    assert_array_equal(confusion_counts(found, None), metrics.confusion_matrix(y, p.argmax(1)).T)


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x | g"])
def test_rows_that_cannot_be_scored_are_counted(formula):
    fit, new = rg.lm(formula, TRAIN), TEST.astype({"g": str})
    new.loc[250, "g"], new.loc[251, "x"], new.loc[252, "y"] = "new", np.nan, np.nan
    scores = fit.score(new)
    assert_allclose(scores.iloc[0], [*fit.score(TEST[3:]).iloc[0, :4], 3])
    assert "Left out: 3 rows" in repr(scores)
    assert fit.augment(new, unseen="nan").resid.isna().sum() == 3
    with pytest.raises(rg.RegressError, match="new level"):
        fit.score(new, unseen="error")


def test_a_saved_model_scores_partitions(tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    fit = rg.glm("won ~ x + g", TRAIN, family="binomial")
    fit.save(tmp_path / "fit.json")
    new = TEST.assign(x=TEST.x.mask(TEST.index < 305))
    assert_allclose(rg.load(tmp_path / "fit.json").score(dd.from_pandas(new, 3)), fit.score(new))


def test_refusals():
    fit, logistic = OF_NUMBERS[0](), rg.glm("won ~ x", TRAIN, family="binomial")
    for call, message in [
        (lambda: fit.score(TEST.drop(columns="y")), "needs the response"),
        (lambda: fit.score(TEST.drop(columns="w")), "lack its weights"),
        (lambda: fit.score(TEST.assign(g="new")), "no row can be scored"),
        (lambda: fit.confusion(TEST), "predicts a number"),
        (lambda: logistic.score(TEST.assign(won=2)), "from 0 to 1"),
        (lambda: logistic.confusion(TEST, threshold=50), "between 0 and 1"),
    ]:
        with pytest.raises(rg.RegressError, match=message):
            call()


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_scores_follow_the_unit_of_the_response(unit):
    observed, predicted, weights = (TEST[name].to_numpy(float) for name in "yxw")
    plain = errors_of_numbers(observed, predicted, weights)
    found = errors_of_numbers(observed * unit, predicted * unit, weights)
    assert_allclose([*found.values()], np.multiply([*plain.values()], [unit, unit, 1]))
