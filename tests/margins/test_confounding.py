"""With absorbed effects, a margin is that of the dummies, or NaN."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import outcomes

DATA = outcomes().assign(
    firm=np.arange(300) // 6,
    year=np.arange(300) % 6,
    treat=lambda d: d.firm % 2,
    post=lambda d: (d.year > 2) * 1,
    sector=lambda d: np.where(d.firm % 3, "p", "q"),
    age=lambda d: d.year + d.firm % 7,
    start=lambda d: d.firm % 4 + 1,
)


@pytest.mark.parametrize("kind", ["memory", "saved", "dask"])
@pytest.mark.parametrize(
    ("formula", "call"),
    [
        ("x + x:g | g", lambda fit: fit.pairwise("g", at={"x": 1})),
        ("x + x:g | g:h", lambda fit: fit.pairwise("g")),
        ("x + x:sector | firm", lambda fit: fit.pairwise("sector")),
        ("x + x:I(start > 2) | firm", lambda fit: fit.pairwise("I(start > 2)")),
        ("treat:post | firm + year", lambda fit: fit.pairwise("post", by="treat")),
        ("I(treat * post) | firm + year", lambda fit: fit.pairwise("treat", by="post")),
        ("i(year, treat, ref = 2) | firm + year", lambda fit: fit.pairwise("year", by="treat")),
        ("x + x:age | firm + year", lambda fit: fit.slopes("age")),
        ("x + x:age + year | firm", lambda fit: fit.slopes("age")),
        ("I(age^2) | firm + year", lambda fit: fit.slopes("age")),
    ],
)
def test_part_of_an_effect_is_never_given(formula, call, kind, tmp_path):
    data = DATA
    if kind == "dask":
        data = pytest.importorskip("dask.dataframe").from_pandas(DATA, npartitions=3)
    fit = rg.lm(f"y ~ {formula}", data)
    if kind == "saved":
        fit.save(tmp_path / "model.json")
        fit = rg.load(tmp_path / "model.json")
    with pytest.warns(rg.RegressWarning, match="absorbed effects hold part"):
        assert call(fit).isna().all(axis=None)


def test_other_estimators_follow():
    with pytest.warns(rg.RegressWarning, match="hold part of the effect of treat"):
        effects = rg.ivreg("y ~ x + x:treat | z + z:treat", DATA, absorb="firm").average_effects()
    assert effects["Estimate"].isna().tolist() == [False, True]
    fit = rg.glm("count ~ h + h:sector | firm", DATA, family="poisson")
    with pytest.warns(rg.RegressWarning, match="hold part of the effect of sector"):
        table = fit.pairwise(["h", "sector"])
    assert table.dropna().index.tolist() == ["hi:p-lo:p", "hi:q-lo:q"]


@pytest.mark.parametrize(
    ("terms", "call"),
    [
        ("x + x:age", lambda fit: fit.slopes("x")),
        ("i(year, x)", lambda fit: fit.slopes("x")),
        ("h + h:sector", lambda fit: fit.pairwise("h", by="sector")),
        ("log(z) + log(z):treat", lambda fit: fit.average_effects("z")),
    ],
)
def test_effects_within_levels_are_those_of_dummies(terms, call):
    absorbed, dummies = (
        rg.lm(f"y ~ {terms} {rest}", DATA) for rest in ("| firm + year", "+ C(firm) + C(year)")
    )
    assert_allclose(call(absorbed), call(dummies), rtol=1e-6)


def test_an_indicator_made_of_absorbed_columns_has_its_effect():
    fit = rg.lm("y ~ I(year >= start) | firm + year", DATA)
    assert fit.pairwise("I(year >= start)")["diff"].iloc[0] == pytest.approx(fit.coef.iloc[0])


def test_an_event_study_with_units_that_are_never_treated():
    data = DATA.assign(rel=(DATA.year - DATA.start).where(DATA.treat == 1))
    fit = rg.lm("y ~ i(rel, treat, ref = -1) | firm + year", data)
    with pytest.warns(rg.RegressWarning, match="hold part of the effect of treat"):
        effects = fit.average_effects()["Estimate"]
    assert_allclose(effects, [*fit.coef, np.nan])
    against = fit.contrasts("rel", "control")
    assert_allclose(against[["Estimate", "Std. Error"]], np.column_stack([fit.coef, fit.se]))
    assert "0-(-1)" in against.index
    assert_allclose(fit.pairwise("rel"), fit.pairwise("rel", at={"treat": 1}))
    assert len(rg.lm("y ~ i(rel, treat, ref = -1)", data).means("treat")) == 2


@pytest.mark.parametrize(
    ("terms", "margin", "factor", "name"),
    [
        ("x * a * b - a:b", "a:b", "cell", "a"),
        ("x * C(a) * C(b) - C(a):C(b)", "C(a):C(b)", "cell", "b"),
        ("x + x:age + year", "age", "firm", "age"),
    ],
)
def test_an_absorbed_margin_is_as_if_it_were_written_beside_dummies(terms, margin, factor, name):
    data = DATA.assign(a=DATA.k % 2, b=(DATA.h == "hi") * 1).eval("cell = year + 6 * a * b")
    absorbed = rg.lm(f"y ~ {terms} | {factor}", data)
    dummies = rg.lm(f"y ~ C({factor}) + ({terms}) + {margin}", data)
    for fit, cause in (absorbed, "absorbed effects hold part"), (dummies, "cannot estimate"):
        with pytest.warns(rg.RegressWarning, match=cause):
            assert fit.average_effects(name).isna().all(axis=None)
    assert_allclose(absorbed.average_effects("x"), dummies.average_effects("x"), rtol=1e-6)


def test_a_margin_that_the_terms_themselves_span_is_not_absorbed():
    spelled, usual = (
        rg.lm(f"y ~ x * z * u {rest} | firm", DATA) for rest in ("- z:u + I(z * u)", "")
    )
    assert_allclose(spelled.average_effects(), usual.average_effects(), rtol=1e-6)


@pytest.mark.parametrize("slope", ["u", "I(u^2)"])
def test_absorbed_slopes_are_named_as_the_cause(slope):
    with pytest.warns(rg.RegressWarning, match=r"own slope in u\..* C\(firm\) \* u"):
        effects = rg.lm(f"y ~ x * u | year[{slope}]", DATA).average_effects()
    dummies = rg.lm(f"y ~ x * u + C(year) * {slope}", DATA)
    assert_allclose(effects.loc[["x"]], dummies.average_effects("x"), rtol=1e-6)
    assert effects.loc["u"].isna().all()
