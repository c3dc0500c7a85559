import pickle
from dataclasses import replace

import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed


class TestInstruments:
    @pytest.mark.parametrize(
        "formula", ["y ~ x + z | u", "y ~ x + z | u + I(2 * u)", "y ~ x + z | z"]
    )
    def test_too_few_instruments_is_an_error(self, formula):
        with pytest.raises(rg.DataError, match="too few instruments"):
            rg.ivreg(formula, mixed())

    def test_regressors_as_their_own_instruments_give_least_squares(self):
        data = mixed().assign(x=lambda d: d.x + 1e6)
        own, plain = rg.ivreg("y ~ x * g | x * g", data), rg.lm("y ~ x * g", data)
        assert_allclose(
            own.tidy(vcov="HC3").iloc[:, 1:], plain.tidy(vcov="HC3").iloc[:, 1:], rtol=1e-5
        )

    def test_a_misspelt_subtraction_does_not_leave_a_regressor_exogenous(self, small):
        with pytest.raises(rg.FormulaError, match="no column named 'xx'"):
            rg.ivreg("y ~ x + w | . - xx + z", small)

    def test_a_formula_without_instruments_is_explained(self, small):
        with pytest.raises(rg.FormulaError, match=r"regressors \| instruments"):
            rg.ivreg("y ~ x", small)


DATA = mixed().assign(v=lambda d: d.x + d.u, y=lambda d: d.y.mask(d.index % 11 == 0))


def test_instruments_are_neither_checked_nor_added_to():
    fits = (rg.ivreg(f"y ~ x | {each}", DATA, hierarchy="add") for each in ("v:z", "I(v * z)"))
    assert_allclose(*(fit.coef for fit in fits))


def test_update_changes_each_part():
    fit = rg.ivreg("y ~ x | v", DATA, weights="w", vcov="HC1")
    assert str(fit.update(". ~ . + g | . + g").summary()) == str(
        rg.ivreg("y ~ x + g | v + g", DATA, weights="w", vcov="HC1").summary()
    )
    assert fit.without([1]).nobs == fit.nobs - 1
    with pytest.raises(rg.FormulaError, match="exogenous"):
        fit.update(". ~ . + g")


def test_the_first_stages_are_on_the_same_rows_and_give_the_estimates():
    fit = rg.ivreg("y ~ x * h | v * h", DATA, weights="w")
    stages = fit.first_stage()
    assert {name: each.nobs for name, each in stages.items()} == {"x": fit.nobs, "x:hhi": fit.nobs}
    second = rg.lm(
        "y ~ a + h + b", DATA.assign(a=stages["x"].fitted, b=stages["x:hhi"].fitted), weights="w"
    )
    assert_allclose(second.coef, fit.coef)
    assert stages["x"].test("v", "v:hhi").statistic == pytest.approx(
        fit.summary().diagnostics.iloc[0, 2]
    )


def test_a_file_without_its_robust_tests_still_prints_and_exports(tmp_path):
    """As those of version 2 are."""
    live = rg.ivreg("mpg ~ weight | displacement", rg.datasets.load("Auto"), vcov="HC1")
    live.save(tmp_path / "fit.json")
    loaded = rg.load(tmp_path / "fit.json")
    assert "Wu-Hausman" in str(loaded.summary())
    summary = type(loaded)(replace(loaded._fit, recorded_tests={})).summary()
    for text in (str(pickle.loads(pickle.dumps(summary))), summary.to_markdown()):
        assert "were not saved" in text
        assert f"{live.summary().coefficients.loc['weight', 't value']:.2f}" in text
    with pytest.raises(rg.RegressError, match="needs the rows"):
        _ = summary.diagnostics


def test_wu_hausman_with_one_degree_of_freedom_is_the_test_of_the_first_residuals():
    data = mixed(4)
    control = rg.lm("y ~ x + left", data.assign(left=rg.lm("x ~ z", data).residuals))
    found = rg.ivreg("y ~ x | z", data).summary().diagnostics
    assert found.loc["Wu-Hausman", "p-value"] == pytest.approx(control.p_values["left"])


def test_anderson_rubin_inverts_the_unadjusted_test_with_two_way_clusters():
    data, right = mixed(200, 1).eval("v = x + z * u / 4").eval("m = index % 7"), "z + u + g + h + w"
    fit = rg.ivreg(f"y ~ x + {right} | v + {right}", data)
    (ends,) = fit.confint("x", method="anderson-rubin", vcov=rg.cluster("k", "m")).to_numpy()
    for end in ends:
        reduced = rg.lm(f"left ~ v + {right}", data.assign(left=data.y - end * data.x))
        found = reduced.test("v", vcov=rg.cluster("k", "m", fix=False))
        assert found.p_value == pytest.approx(0.05)
