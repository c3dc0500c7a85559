import pytest

import regress as rg


def test_maketables_takes_a_fit(auto):
    maketables = pytest.importorskip("maketables")
    fit = rg.lm("mpg ~ weight + year", auto)
    cells = maketables.ETable([fit], model_stats=["N", "r2"]).df.iloc[:, 0].droplevel(0)
    assert cells["year"].startswith("0.757")
    assert (cells["Observations"], cells.iloc[-1]) == ("392", "0.808")


def test_maketables_marks_each_models_absorbed_effects(auto):
    maketables = pytest.importorskip("maketables")
    formulas = ["mpg ~ weight | year + origin", "mpg ~ weight + I(2 * weight) | I(origin + 1)"]
    fits = [rg.lm(formula, auto) for formula in formulas]
    fits.append(rg.glm("cylinders ~ weight | origin", auto, family="poisson"))
    table = maketables.ETable(fits).df
    marks = {name: "".join(row) for name, row in table.loc["fe"].iterrows()}
    assert marks == {"I(origin ＋ 1)": "-x-", "origin": "x-x", "year": "x--"}
    assert table.loc["coef"].index.tolist() == ["weight"]
    assert float(table.loc["stats"].loc["Deviance"].iloc[2]) == round(fits[2].deviance, 3)


def test_maketables_is_told_the_strength_of_the_instruments(auto):
    fit = rg.ivreg("mpg ~ weight + year | displacement + year", auto)
    test = rg.lm("weight ~ displacement + year", auto).test("displacement = 0")
    assert fit.__maketables_stat__("fstat_1st") == pytest.approx(test.statistic)
