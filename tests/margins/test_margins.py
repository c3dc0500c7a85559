"""What holds for every margin. emmeans' answers are in reference/."""

import pandas as pd
import pytest

import regress as rg
from tests.simulate import mixed

DATA = mixed()


def test_a_loaded_model_has_the_same_means(fit, tmp_path):
    fit.save(tmp_path / "model.json")
    loaded = rg.load(tmp_path / "model.json")
    for call in ("means('g', by='h')", "pairwise('h')", "slopes('x')", "estimate('exp(x)')"):
        assert eval(f"loaded.{call}", {"loaded": loaded}).equals(eval(f"fit.{call}", {"fit": fit}))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("means('x')", "x is numeric in this model"),
        ("means('gg')", "not one variable"),
        ("means('g', by='g')", "none twice"),
        ("means('g', at={'k': 1})", "no column named 'k'"),
        ("means('g', at={'h': 'mid'})", "new level 'mid'"),
        ("means('g', at={'z': -1})", "undefined"),
        ("slopes('g')", "no slope"),
        ("estimate('x = 1')", "use test"),
        ("estimate('g')", "several coefficients"),
        ("test('x * x')", "use estimate"),
    ],
)
def test_a_question_without_an_answer_is_explained(fit, call, message):
    with pytest.raises(rg.RegressError, match=message):
        eval(f"fit.{call}", {"fit": fit})


def test_a_narrow_terminal_shows_every_column(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    effects = rg.lm("y ~ x * g", DATA).average_effects()
    with pd.option_context("display.max_columns", 0):
        assert "Pr(>|t|)" not in repr(pd.DataFrame(effects))
        assert all(heading in repr(effects) for heading in effects.columns)
