"""Ratios, and the notes that name a scale."""

import pytest
from numpy.testing import assert_allclose

import regress as rg

DATA = {"g": list("aaabbb"), "y": [1, 2, 4, 10, 20, 40], "x": [1, 3, 2, 5, 4, 7], "n": [2] * 6}


@pytest.mark.parametrize(
    "response",
    ["log10(y)", "np.log2(y)", "log(y, 3)", "log(base = 0.5, y)", "I(100 * log(y))", "log(y / n)",
     "I(1 - log(y) / log(7))", "I(log2(y) - log2(n))"],
)  # fmt: skip
def test_a_ratio_is_the_same_in_any_base(response):
    found, natural = (
        rg.lm(f"{each} ~ g", DATA).pairwise("g", exponentiate=True) for each in (response, "log(y)")
    )
    assert found.loc["b/a", "ratio"] == pytest.approx(10)
    assert_allclose(found, natural)


@pytest.mark.parametrize(
    "response",
    ["y", "sqrt(y)", "log(y + 1)", "log1p(y)", "np.log1p(y)", "I(log(y)^2)", "I(log(y) - x)",
     "I(x * log(y))", "log(y, x + 1)", "scale(log(y))", "I(log(y) - log2(x))"],
)  # fmt: skip
def test_no_ratio_without_a_logarithm(response):
    with pytest.raises(rg.RegressError, match="not logarithms of ratios"):
        rg.lm(f"{response} ~ g", DATA).pairwise("g", exponentiate=True)


def test_a_link_decides_before_the_response():
    with pytest.raises(rg.RegressError, match="the inverse scale"):
        rg.glm("log(y * 2) ~ g", DATA, family="Gamma").pairwise("g", exponentiate=True)
    table = rg.glm("I(y^2) ~ g", DATA, family="Gamma", link="log").pairwise("g", exponentiate=True)
    assert table.loc["b/a", "ratio"] == pytest.approx(100)
    assert "means of I(y^2)" in str(table)


def test_every_table_names_a_transformed_scale():
    for response, named in (("sqrt(y)", True), ("y", False)):
        fit = rg.lm(f"{response} ~ g + x", DATA)
        for table in (fit.means("g"), fit.pairwise("g"), fit.slopes("x"), fit.average_effects()):
            assert (f"On the scale of {response}." in table.notes) == named
