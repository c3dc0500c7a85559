"""A fit with an interaction, curves, weights and an offset."""

import pytest

import regress as rg
from tests.simulate import mixed

DATA = mixed()


@pytest.fixture(scope="module")
def fit():
    return rg.lm("y ~ g * (x + I(x^2)) + h * log(z) + g:h + offset(u)", DATA, weights="w")
