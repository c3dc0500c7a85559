"""Labels and codes as Stata gives them, where they meet comparisons, lags and old files."""

import numpy as np
import pandas as pd
import pytest

import regress as rg
from regress.data.column import Column


def test_a_labelled_factor_is_not_compared_with_its_code(small):
    data = small.assign(h=pd.Categorical(small.h), k=pd.Categorical(small.w % 2))
    with pytest.raises(rg.RegressError, match="labels 'u', 'v', and not their codes"):
        rg.lm("y ~ I(h == 1)", data)
    assert rg.lm("y ~ I(k == 1)", data).rank == 2


def test_months_with_years_of_two_digits_are_codes():
    data = pd.DataFrame({"t": [*range(1901, 1913), *range(2001, 2007)]}).assign(
        x=lambda d: d.index**2
    )
    with pytest.raises(rg.RegressError, match="step"):
        rg.lm("t ~ lag(x, time = t)", data)
    assert rg.lm('t ~ lag(x, time = t, step = "consecutive")', data).nobs == 17


def test_cells_of_a_float32_match_their_long_labels():
    cells = Column("factor", np.array([1, 0]), ["0.1.u", "0.3.v"])
    assert cells.recoded(["0.300000011920929.v", "0.100000001490116.u"]).tolist() == [0, 1]
