import warnings
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed


class TestCrossValidation:
    def test_leverages_give_what_refits_give(self):
        fit = rg.lm("y ~ x * h", mixed(40), weights="w")
        quick, slow = fit.cross_validate(), fit.cross_validate(folds=np.arange(40))
        assert_allclose(
            [quick.mse, quick.se, *quick.predictions], [slow.mse, slow.se, *slow.predictions]
        )

    def test_the_standard_error_is_that_of_the_folds(self):
        data = mixed(60).assign(fold=lambda d: d.index % 5)
        result = rg.lm("y ~ x", data).cross_validate(folds="fold")
        by_fold = ((data.y - result.predictions) ** 2).groupby(data.fold).mean()
        assert_allclose([result.mse, result.se], [by_fold.mean(), by_fold.sem()])

    def test_folds_may_be_given_for_all_rows_or_for_those_used(self):
        data = mixed(60).assign(fold=lambda d: d.index % 5)
        fit = rg.lm("y ~ x", data, subset="z > 3")
        given = "fold", data.fold.to_numpy(), data.fold[data.z > 3].to_numpy()
        assert len({fit.cross_validate(folds=each).mse for each in given}) == 1

    def test_a_saturated_training_fit_still_has_held_out_errors(self):
        data = {"x": [0, 1, 2], "y": [0, 1, 4]}
        assert rg.lm("y ~ x", data).cross_validate(folds=[0, 1, 2]).mse == pytest.approx(3)

    def test_a_seed_repeats_the_folds(self):
        first, again, other = (
            rg.lm("y ~ x", mixed()).cross_validate(folds=5, seed=seed).mse for seed in (1, 1, 2)
        )
        assert first == again != other

    @pytest.mark.parametrize("folds", [None, 5])
    @pytest.mark.parametrize(("term", "level"), [("g", "rare"), ("I(g == 'rare')", "TRUE")])
    def test_a_level_in_one_fold_is_named(self, folds, term, level):
        data = mixed()
        data.loc[7, "g"] = "rare"
        with pytest.warns(UserWarning, match=f"No other row has the level '{level}' of"):
            rg.lm(f"y ~ {term}", data).cross_validate(folds=folds, seed=0)


class TestRowsThatCannotBePredicted:
    @pytest.mark.parametrize("folds", [None, "fold"])
    @pytest.mark.parametrize("levels", ["a", "bc"])
    @pytest.mark.parametrize("family", [None, "poisson", "binomial"])
    def test_a_lone_level_is_left_out_and_counted(self, folds, levels, family):
        data = mixed(61).assign(g=["alone", *(levels * 60)[:60]], fold=np.arange(61) % 5)
        data["y"] = (data.y > data.y.median()) * 1.0
        function = partial(rg.glm, family=family, tol=1e-12) if family else rg.lm
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the data are separated")
            fit = function("y ~ z + g", data)
        with pytest.warns(UserWarning, match="leaves out 1 row.*'alone'"):
            found = fit.cross_validate(folds=folds)
        rest = function("y ~ z" + " + g" * (levels != "a"), data[1:]).cross_validate(folds=folds)
        assert_allclose(found.predictions, [np.nan, *rest.predictions], rtol=1e-6)
        assert_allclose(found.table, rest.table, rtol=1e-6)
        assert found.left_out == 1
        assert "Left out: 1 row" in repr(found)

    @pytest.mark.parametrize("family", ["poisson", "Gamma", "negative.binomial"])
    def test_a_wild_row_has_an_infinite_loss(self, family):
        data = mixed(60).assign(x=np.linspace(0, 3, 60), fold=np.arange(60) % 3)
        data["y"] = 1.0 + np.random.default_rng(0).negative_binomial(2, 2 / (2 + np.exp(data.x)))
        data.loc[0, "x"] = 1e4
        found = rg.glm("y ~ x", data, family=family, link="log").cross_validate(folds="fold")
        assert found.deviance == found.mse == np.inf

    def test_empty_text_is_no_fold(self):
        data = mixed(60).assign(fold=["", "a", "b"] * 20)
        for model in (rg.lm("y ~ x", data), rg.lasso("y ~ x + z", data)):
            with pytest.raises(rg.RegressError, match="empty text"):
                model.cross_validate(folds="fold")


@pytest.mark.parametrize("method", ["exhaustive", "forward", "backward"])
@pytest.mark.parametrize("lone", ["a", "z"])  # the baseline, or not
def test_a_search_holds_out_all_of_one_of_two_levels(method, lone):
    data = mixed(61).assign(g=[lone] + ["m"] * 60, fold=np.arange(61) % 4)
    data["y"] = 9 * data.x / data.x.std() + 3 * data.z / data.z.std() + np.sin(data.index)
    path = rg.subsets("y ~ g + x + z", data, weights="w", method=method)
    with pytest.warns(UserWarning, match=f"leaves out 1 row.*'{lone}'"):
        found = path.cross_validate(folds="fold")
    for size, terms in enumerate(["1", "x", "x + z", "x + z + g"]):
        squares = np.full(61, np.nan)
        for _, held in data[1:].groupby("fold"):
            training = data[data.fold != held.fold.iloc[0]]
            known = terms if training.g.nunique() > 1 else terms.removesuffix(" + g")
            predicted = rg.lm(f"y ~ {known}", training, weights="w").predict(held)
            squares[held.index] = (held.y - predicted) ** 2
        assert_allclose(found[size], np.average(squares[1:], weights=data.w[1:]))
