import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import panel

DATA = panel("unbalanced")


class TestDroppedRows:
    def test_a_long_chain_of_singletons_goes_to_its_end(self):
        k = np.arange(600)
        tail = pd.DataFrame({"unit": 100 + k // 2, "year": 3000 + (k + 1) // 2, "x": 1.0, "y": k})
        fit = rg.lm("y ~ x | unit + year", pd.concat([DATA, tail], ignore_index=True))
        assert_allclose(fit.coef, rg.lm("y ~ x | unit + year", DATA).coef)
        assert "600 observations dropped: alone in a level" in str(fit.summary())

    def test_a_level_of_another_factor_goes_with_them(self):
        data = DATA.assign(
            g=DATA.g.mask(DATA.index == DATA.index[0], "_"),
            unit=DATA.unit.mask(DATA.index == DATA.index[0], -1),
        )
        fit = rg.lm("y ~ g | unit", data, na_action="exclude")
        assert fit.coef.index.tolist() == ["gb", "gc"]
        assert fit.residuals.isna().iloc[0]

    def test_their_levels_are_predicted_as_nan_and_new_ones_are_refused(self):
        fit = rg.lm(
            "y ~ x | unit", DATA.assign(unit=DATA.unit.mask(DATA.index == DATA.index[0], -1))
        )
        with pytest.warns(rg.RegressWarning, match="dropped the levels of 1 row"):
            assert fit.predict({"x": [1, 1], "unit": [-1, 5]}).isna().tolist() == [True, False]
        with pytest.raises(rg.DataError, match="unit has the new level '77'"):
            fit.predict({"x": [1], "unit": [77]})
        assert fit.predict({"x": [1], "unit": [77]}, unseen="nan").isna().all()

    def test_a_group_that_is_fitted_perfectly_is_dropped(self):
        data = DATA.assign(won=DATA.won.mask(DATA.firm == 0, 0).mask(DATA.firm == 1, 1))
        fit = rg.glm("won ~ x | firm", data, family="binomial")
        assert_allclose(fit.coef, fit.update(subset="firm > 1").coef)
        assert f"{(data.firm < 2).sum()} observations dropped: in levels" in str(fit.summary())

    def test_nothing_is_left(self):
        with pytest.raises(rg.DataError, match="absorbing 'z' leaves no rows"):
            rg.lm("y ~ x | z", DATA)
