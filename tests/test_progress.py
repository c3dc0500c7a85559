import sys

import pytest

import regress as rg
from regress import progress
from regress.selection import exhaustive, tree
from tests.simulate import mixed, numeric


class TestProgress:
    def test_only_long_work_shows_a_bar(self, monkeypatch, capsys):
        fit = rg.lm("y ~ x", mixed())
        fit.bootstrap(n=10)
        assert capsys.readouterr().err == ""
        monkeypatch.setattr(progress, "DELAY", 0)
        monkeypatch.setattr(exhaustive, "_MOST_TERMS_TO_TRY_ALL", 0)
        fit.bootstrap(n=10)
        rg.subsets("y ~ .", numeric(50, 5))
        shown = capsys.readouterr().err
        assert "bootstrap:" in shown
        assert "best subsets:" in shown

    def test_an_interrupt_clears_the_bar_and_passes_through(self, monkeypatch, capsys):
        def interrupted(*args):
            raise KeyboardInterrupt

        monkeypatch.setattr(progress, "DELAY", 0)
        monkeypatch.setattr(exhaustive, "_MOST_TERMS_TO_TRY_ALL", 0)
        monkeypatch.setattr(tree.Walk, "_children", interrupted)
        with pytest.raises(KeyboardInterrupt):
            rg.subsets("y ~ .", numeric(50, 5))
        assert capsys.readouterr().err.endswith(" \r")


def test_progress_needs_no_stderr(small, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(sys, "stderr", None)
    assert len(rg.lm("y ~ x", small).bootstrap(n=5).replicates) == 5
