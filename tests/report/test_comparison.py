"""Models of classes in a comparison, and narrow intervals."""

import pandas as pd
import pytest

import regress as rg
from regress.report.comparison import Estimate, Style

SEATS = rg.datasets.load("Carseats").assign(
    shelf=lambda d: pd.Categorical(d.ShelveLoc, ["Bad", "Medium", "Good"])
)
ORDERED, UNORDERED = (each("shelf ~ Sales + US", SEATS) for each in (rg.polr, rg.multinom))


def test_each_class_has_a_column_whose_rows_are_those_of_other_models():
    table = rg.compare(
        ORDERED, UNORDERED, labels={"Good": "Best"}, digits=3, stars=False, rows={"Own": [1, 2]}
    ).table
    assert table.columns.tolist() == ["(1)", "(2) Medium", "(2) Best"]
    slopes = [ORDERED.coef["Sales"], *UNORDERED.coef[["Medium:Sales", "Good:Sales"]]]
    assert table.loc["Sales"].tolist() == [f"{each:.3f}" for each in slopes]
    assert table.loc["Own"].tolist() == ["1", "2", ""]
    assert table.loc["AIC"].tolist() == [f"{ORDERED.aic:.1f}", f"{UNORDERED.aic:.1f}", ""]


def test_two_classes_have_the_column_of_a_logit():
    logit = rg.glm("US ~ Sales", SEATS, family="binomial")
    table = rg.compare(logit, rg.multinom("US ~ Sales", SEATS), digits=3).table[:5]
    assert table["(1)"].tolist() == table["(2)"].tolist()


def test_a_threshold_is_no_ratio_and_has_no_stars():
    shown = rg.compare(ORDERED, exponentiate=True, digits=2)
    assert shown.table.loc["Medium|Good"].item() == f"{ORDERED.coef['Medium|Good']:.2f}"
    assert "Thresholds are on the logit scale." in str(shown)
    assert "multinomial" not in str(shown)
    assert "Edf" not in shown.table.index
    assert "Thresholds" not in str(rg.compare(ORDERED, exponentiate=True, keep="Sales"))
    assert "not ratios" in ORDERED.tidy(exponentiate=True).notes[-1]


@pytest.mark.parametrize(
    ("decimals", "value", "ends", "written"),
    [
        (2, 1.0111, [1.0081, 1.0142], ("1.011", "[1.008, 1.014]")),
        (None, 2.00022, [2.00011, 2.00033], ("2.0002", "[2.0001, 2.0003]")),
        (2, 2.0, [2.0, 2.0 + 1e-15], ("2.00", "[2.00, 2.00]")),
    ],
)
def test_the_ends_of_an_interval_read_differently(decimals, value, ends, written):
    assert Style(decimals, {}).estimate(Estimate(value, ends, 0.5, 1.0)) == written
