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
        with pytest.raises(rg.DataError, match=f"level '{level}' of .* lies only in"):
            rg.lm(f"y ~ {term}", data).cross_validate(folds=folds, seed=0)
