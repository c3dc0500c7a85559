"""Which rows are used: weights, subsets and missing values."""

import numpy as np
import pytest

import regress as rg
from tests.simulate import assert_same_fit


@pytest.mark.parametrize(
    "subset",
    [
        lambda data: "x > 4 & z < 100",
        lambda data: data.x > 4,
        lambda data: (data.x > 4)[::-1],
        lambda data: (data.x > 4).tolist(),
        lambda data: np.arange(4, 12),
        lambda data: data.index[4:],
    ],
)
def test_each_form_of_subset_picks_the_same_rows(small, subset):
    small.index += 100
    fit = rg.lm("y ~ x + g", small, subset=subset(small))
    assert_same_fit(fit, rg.lm("y ~ x + g", small[4:]))
    assert fit.fitted.index.equals(small.index[4:])


def test_a_row_that_the_subset_cannot_judge_is_counted_as_missing(small):
    fit = rg.lm("y ~ x", small.assign(z=small.z.mask(small.x == 5)), subset="z > 1")
    assert all("1 observation deleted" in str(each.summary()) for each in (fit, fit.without([0])))


def test_row_numbers_may_repeat(small):
    rows = [0, 0, 3, 5, 5, 7, 11]
    assert_same_fit(rg.lm("y ~ x", small, subset=rows), rg.lm("y ~ x", small.iloc[rows]))


def test_exclude_pads_per_row_results(small):
    small.loc[2, "x"] = np.nan
    omitted, padded = (rg.lm("y ~ x", small, na_action=action) for action in ("omit", "exclude"))
    assert omitted.residuals.index.tolist() == [0, 1, *range(3, 12)]
    assert padded.residuals.equals(omitted.residuals.reindex(small.index))
    assert (
        padded.predict(interval="confidence").isna().all(axis=1).tolist() == small.x.isna().tolist()
    )
    with pytest.raises(rg.DataError, match="x is missing in row 2"):
        rg.lm("y ~ x", small, na_action="fail")


def test_weights_may_lack_only_the_rows_that_are_dropped(small):
    small.loc[2, "x"] = np.nan
    first = rg.lm("y ~ x", small)
    assert first.update(weights=1 / first.fitted).nobs == 11
    with pytest.raises(rg.DataError, match="no label for row 0"):
        first.update(weights=1 / first.fitted[1:])


def test_a_subtracted_column_still_drops_its_missing_rows_as_in_r(small):
    small.loc[2, "z"] = np.nan
    fit = rg.lm("y ~ x + z - z", small)
    assert fit.nobs == 11
    assert len(fit.predict({"x": [1, 2]})) == 2
    assert rg.lm("y ~ x + z", small).update(". ~ . - z").nobs == 12


def test_an_undefined_value_drops_its_row_with_a_warning(small):
    with pytest.warns(rg.RegressWarning, match="undefined in 2 rows"):
        assert rg.lm("y ~ log(x - 2.5)", small).nobs == 10


def test_poly_uses_the_values_that_are_there(small):
    small.loc[2, "x"] = np.nan
    assert_same_fit(rg.lm("y ~ poly(x, 2)", small), rg.lm("y ~ poly(x, 2)", small.dropna()))


def test_a_mean_of_missing_values_asks_for_na_rm(small):
    small.loc[2, "x"] = np.nan
    with pytest.raises(rg.DataError, match=r"na\.rm = TRUE"):
        rg.lm("y ~ I(x - mean(x))", small)
    assert rg.lm("y ~ I(x - mean(x, na.rm = TRUE))", small).coef.iloc[0] == pytest.approx(
        small.dropna().y.mean()
    )
