"""Exports that need no editing."""

import pytest

import regress as rg
from regress.report.comparison import Style
from tests.simulate import mixed


def cells(table, line):
    return [cell.strip() for cell in table.to_markdown().split("\n")[line].split("|")[1:-1]]


def test_a_confusion_table_says_which_way_it_runs():
    fit = rg.glm("I(x > 0) ~ z", mixed(), family="binomial")
    assert cells(fit.confusion(), 0) == ["Predicted", "Observed 0", "Observed 1"]


def test_a_table_of_one_row_has_no_row_number():
    fit = rg.lm("y ~ x", mixed())
    assert cells(fit.score(), 2)[0] == cells(fit.glance(), 2)[0] == ""


@pytest.mark.parametrize(
    ("value", "text"),
    [(-1.19996, "-1.200"), (27.003, "27.00"), (0.218, "0.2180"), (999.97, "1000"), (3, "3"),
     (123456.7, "123457"), (2e-9, "2e-09"), (float("inf"), "Inf"), (float("nan"), "NA")],
)  # fmt: skip
def test_a_comparison_keeps_final_zeros(value, text):
    assert Style(None, {}).number(value) == text


def test_an_effect_takes_the_label_of_its_predictor():
    effects = rg.lm("y ~ g", mixed()).average_effects()
    rows = rg.compare(effects, labels={"g": "Group", "g: c-a": "Last"}).table.index
    assert {"Group b-a", "Last"} <= set(rows)


def test_steps_and_random_terms_have_the_exports():
    fit = rg.lmer("y ~ x + (1 | g)", mixed())
    steps = rg.step(rg.lm("y ~ x + z + u", mixed())).steps
    for table in (fit.variance_intervals(), fit.random_effects["g"], steps):
        assert "Our note" in table.to_latex(notes="Our note")
