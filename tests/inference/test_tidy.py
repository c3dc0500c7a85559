import numpy as np
from numpy.testing import assert_allclose

import regress as rg


def test_the_tidy_tables_have_brooms_columns(small):
    fit = rg.lm("y ~ log(x) + hat", small.assign(hat=small.g))
    assert (
        " ".join(fit.tidy(conf_int=True))
        == "term estimate std_error statistic p_value conf_low conf_high"
    )
    assert (
        " ".join(fit.glance())
        == "r_squared adj_r_squared sigma statistic p_value df log_lik aic bic deviance "
        "df_residual nobs"
    )
    assert " ".join(fit.augment()) == "y x z g h w hat fitted resid hat_ sigma cooksd std_resid"
    assert_allclose(fit.augment({"x": [1, None], "hat": "a"}).fitted, [fit.fitted[0], np.nan])


def test_one_fit_for_each_group(auto):
    table = auto.groupby("origin")[["mpg", "weight"]].apply(
        lambda rows: rg.lm("mpg ~ weight", rows).tidy()
    )
    assert_allclose(
        table.query("term == 'weight'").estimate, rg.lm("mpg ~ C(origin)/weight", auto).coef[3:]
    )
