"""Tables keep their notes for as long as those are true."""

import pickle

import numpy as np
import pandas as pd
import pytest

import regress as rg

AUTO = rg.datasets.load("Auto")
TABLE = rg.lm("log(mpg) ~ C(origin)", AUTO).average_effects("origin")


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.round(2),
        lambda table: round(table, 2),
        lambda table: np.round(table, 2),
        lambda table: table[["Estimate", "lwr"]],
        lambda table: table[table["Estimate"] > 0.1],
        lambda table: table.loc[:, "Estimate":"lwr"],
        lambda table: table.iloc[:2].rename(columns=str.upper).reset_index(),
        lambda table: table.query("Estimate > 0").sort_values("lwr").head(1),
        lambda table: pickle.loads(pickle.dumps(table.drop(columns="lwr"))),
    ],
)
def test_rearranging_keeps_the_notes(change):
    assert change(TABLE).notes == TABLE.notes
    assert "On the scale of log(mpg)" in change(TABLE).to_html()
    pd.testing.assert_frame_equal(change(TABLE), change(pd.DataFrame(TABLE)))


def test_a_query_sees_its_callers_names():
    least = 0.3
    assert TABLE.query("Estimate > @least").equals(TABLE[TABLE["Estimate"] > least])


def test_arithmetic_drops_them():
    assert {type(np.exp(TABLE)), type(100 * TABLE)} == {pd.DataFrame}


def test_a_copy_can_be_edited():
    copy = TABLE.copy()
    copy.iloc[0, 0] = copy.loc[copy.index[1], "lwr"] = 7.0
    assert copy.iloc[0, 0] == copy["lwr"].iloc[1] == 7 != TABLE.iloc[0, 0]


def test_a_p_value_rounded_to_zero_is_exported_as_a_bound():
    for table in (TABLE.round(2), rg.Table(TABLE.round(2).iloc[:2])):
        assert "< 0.01" in table.to_markdown()
        assert "e-16" not in table.to_markdown()
