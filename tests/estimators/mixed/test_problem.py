"""The one pass of a mixed model: its accuracy, and that it is the only one."""

import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.design import sample
from tests.estimators.mixed.models import DATA, STRUCTURES


def test_the_rows_are_read_once(monkeypatch):
    passes, reduce = [], sample.InMemorySample.reduce

    def counted(*arguments):
        passes.append(1)
        return reduce(*arguments)

    monkeypatch.setattr(sample.InMemorySample, "reduce", counted)
    fit = rg.lmer("y ~ x * f + (x | a) + (1 | item)", DATA)
    assert len(fit.anova().table) + len(fit.drop1().table) + len(fit.random_effects) == 7
    assert len(passes) == 1


@pytest.mark.parametrize("structure", STRUCTURES)
def test_partitions_with_their_own_levels_and_origins_give_the_same_fit(structure):
    dask = pytest.importorskip("dask.dataframe")
    data = DATA.sort_values("x", ignore_index=True)
    whole, parts = (
        rg.lmer(f"y ~ x + f + {structure}", each, weights="w")
        for each in (data, dask.from_pandas(data, npartitions=5))
    )
    assert_allclose(parts.summary().coefficients, whole.summary().coefficients, rtol=1e-7)
    assert_allclose(parts.fitted.compute(), whole.fitted, atol=1e-8)
    for label, effects in whole.random_effects.items():
        assert_allclose(parts.random_effects[label], effects, atol=1e-8)


@pytest.mark.parametrize("formula", ["y ~ t + I(t^2) + I(t^3)", "I(y + 1e7 * t) ~ poly(t, 3)"])
def test_columns_too_dependent_for_cross_products_keep_their_digits(formula):
    data = DATA.assign(t=2000 + DATA.z)
    fit = rg.lmer(f"{formula} + (x | a)", data, reml=False)
    plain = rg.lmer("y ~ poly(z, 3) + (x | a)", data, reml=False)
    assert_allclose(fit.variances["vcov"], plain.variances["vcov"], rtol=1e-4)
    assert fit.p_values.iloc[-1] == pytest.approx(plain.p_values.iloc[-1], rel=1e-4)


def test_cell_means_far_from_zero():
    fit, plain = rg.lmer("I(y + 1e8) ~ 0 + f + (1 | a)", DATA), rg.lmer("y ~ 0 + f + (1 | a)", DATA)
    assert_allclose([*fit.se, fit.loglik], [*plain.se, plain.loglik], rtol=1e-6)


def test_no_fixed_effects():
    fit = rg.lmer("y ~ 0 + (1 | a)", DATA)
    assert fit.loglik == pytest.approx(fit.update(reml=False).loglik)
    assert "No fixed effect coefficients" in str(fit.summary())
    assert_allclose(fit.fitted, fit.random_effects["a"].iloc[DATA.a, 0])


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_column_whose_squares_overflow_only_changes_its_units():
    plain, vast = (rg.lmer(f"y ~ I(x * {unit}) + (1 | a)", DATA) for unit in (1, 1e200))
    assert_allclose(vast.coef * [1, 1e200], plain.coef, 1e-6)
