"""The limit on the wild bootstrap."""

import pytest

import regress as rg
from regress.inference import wild
from tests.simulate import mixed


def test_too_many_signs_are_refused(monkeypatch):
    monkeypatch.setattr(wild, "MOST_SIGNS", 1000)
    fit = rg.lm("y ~ x", mixed(), vcov=rg.cluster("k"))
    with pytest.raises(rg.RegressError, match="99 draws of 12 clusters"):
        fit.wild_test("x", n=99)
