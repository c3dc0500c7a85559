import numpy as np
import pandas as pd
import pytest

from tests.columns import column


@pytest.mark.parametrize("day", [np.datetime64("2024-01-03"), pd.Timestamp("2024-01-03").date()])
def test_a_constant_may_be_a_date_or_a_logical(day):
    data = {"t": pd.date_range("2024", periods=4)}
    assert column("I((t >= day) == flag)", data, day=day, flag=np.False_) == [1, 1, 0, 0]


def test_a_constant_is_compared_in_the_precision_of_its_column():
    assert column("I(x == 0.1)", {"x": np.float32([0.1, 0.2])}) == [1, 0]
