import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

DATA = mixed()


def test_a_ratio_has_the_error_of_the_delta_method():
    fit = rg.lm("y ~ x * z", DATA, vcov="HC1")
    a, b = fit.coef[["x", "x:z"]]
    gradient = np.array([0, 1 / b, 0, -a / b**2])
    assert_allclose(
        fit.estimate("x / z:x").iloc[0, :2], [a / b, np.sqrt(gradient @ fit.vcov() @ gradient)]
    )


def test_hypotheses_as_people_type_them():
    fit = rg.lm("y ~ z * g", DATA)
    forms = [["z:gb = z:gc = 0"], ["g:z"], [["gb:z = 0", "gc:z"]], [np.eye(6)[4:]]]
    assert_allclose(
        [fit.test(*form).statistic for form in forms], fit.anova().table.loc["z:g", "F value"]
    )
    assert fit.test([[0, 1, 0, 0, 0, 0]], rhs=[2]).statistic == pytest.approx(
        fit.test("z = 2").statistic
    )
    labelled = fit.test(pd.Series({"z:gb": 2, "z": -1})).statistic
    assert labelled == pytest.approx(fit.test("2 * z:gb = z").statistic)
    assert fit.confint("g:z").index.tolist() == ["z:gb", "z:gc"]
