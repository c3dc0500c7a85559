"""Tables of two panels, and the heading of the rows."""

import pytest

import regress as rg

AUTO = rg.datasets.load("Auto")


def cells(markdown):
    lines = (line.strip("|").split(" | ") for line in markdown.split("\n") if line.startswith("| "))
    return [[cell.strip() for cell in line] for line in lines]


@pytest.mark.parametrize("layout", ["R", "book"])
@pytest.mark.parametrize("formula", ["mpg ~ year + s(weight)", "mpg ~ 0 + s(weight)"])
def test_the_smooths_of_a_summary_are_a_panel(formula, layout):
    summary = rg.gam(formula, AUTO).summary()
    heading, row = cells(summary.to_markdown(layout=layout))[-2:]
    assert heading[:5] == ["Smooth terms", "edf", "Ref.df", "F", "p-value"]
    assert row[0] == "s(weight)"
    assert list(map(float, row[1:4])) == pytest.approx(summary.smooths.iloc[0, :3].tolist(), 1e-2)


def test_a_printed_table_says_what_its_rows_are():
    table = rg.Table(rg.lm("mpg ~ weight * C(origin)", AUTO).slopes("weight", by="origin"))
    assert str(table).split()[:2] == ["origin", "Estimate"]
    assert ">origin</th>" in table._repr_html_()
