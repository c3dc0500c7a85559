"""Absorbing effects gives the fit with dummies. fixest's conventions are in the reference cases."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.linalg import conjugate, dummies
from tests.simulate import panel

KINDS = ["unbalanced", "nested", "disconnected", "chain", "cohorts"]
DATA = panel("unbalanced")


def both(right, absorbed, data, function=rg.lm, **options):
    """Return the fit that absorbs, and that with dummies, first, on the rows which it kept."""
    response, _, terms = right.partition("~")
    fit = function(f"{right} | {absorbed}", data, **options)
    factors = [f"C(paste({each.replace(':', ',')}))" for each in absorbed.split("+")]
    options.pop("subset", None)
    formula = f"{response} ~ {' + '.join(factors)} + {terms}"
    return fit, function(formula, data.loc[fit.fitted.index], **options | {"hierarchy": "off"})


def assert_same(fit, full, rtol=1e-8):
    names = fit.coef.index
    assert fit.df_residual == full.df_residual
    assert_allclose(fit.coef, full.coef[names], rtol=rtol)
    assert_allclose(fit.se, full.se[names], rtol=rtol)
    assert_allclose(fit.fitted, full.fitted, rtol=rtol, atol=rtol)
    assert_allclose(fit.residuals, full.residuals, atol=100 * rtol)
    assert_allclose([fit.aic, fit.bic], [full.aic, full.bic], rtol=rtol)


@pytest.fixture(params=["direct", "iterated", "factored"])
def solver(request, monkeypatch):
    """Small panels take the paths of large ones."""
    if request.param != "direct":
        monkeypatch.setattr(dummies, "_FEW_LEVELS", 0)
        monkeypatch.setattr(dummies, "_FEW_STEPS", 1000 if request.param == "iterated" else 1)
        monkeypatch.setattr(dummies, "_FEW_ENTRIES", -np.inf)
        monkeypatch.setattr("regress.linalg.sweep._FEW_CELLS", 0)


@pytest.mark.usefixtures("solver")
@pytest.mark.parametrize(
    "absorbed", ["unit", "firm + unit", "year + unit + firm", "state:year + unit"]
)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_absorbing_equals_dummies(kind, absorbed, seed):
    data = panel(kind, seed=seed).assign(
        z=lambda d: d.z.mask(d.u > 2.5), w=lambda d: d.w - (seed == 2)
    )
    options = {"weights": "w"} if seed else {}
    fit, full = both("y ~ x + g * z + I(state^2) + offset(u)", absorbed, data, **options)
    assert_same(fit, full)
    assert_allclose([fit.r_squared, fit.adj_r_squared], [full.r_squared, full.adj_r_squared])
    alone = full.update(". ~ . - x - g * z - I(state^2)")
    assert fit.within_r_squared == pytest.approx(1 - full.rss / alone.rss)
    names = fit.coef.dropna().index
    assert_allclose(
        fit.vcov("HC1").loc[names, names], full.vcov("HC1").loc[names, names], rtol=1e-6
    )


@pytest.mark.filterwarnings("ignore:the fit has aliased")
@pytest.mark.usefixtures("solver")
@pytest.mark.parametrize("absorbed", ["firm + unit", "year + unit + firm"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_prediction_is_nan_just_where_dummies_cannot_estimate_it(kind, absorbed, tmp_path):
    data = panel(kind)
    fit, full = both("y ~ x + state", absorbed, data)
    data, random = data.loc[fit.fitted.index], np.random.default_rng(0)
    moved = [
        data.assign(**{name: random.permutation(data[name])}) for name in ("firm", "year", "state")
    ]
    new = pd.concat([data, *moved])
    expected = full.predict(new)
    assert 0 < expected.isna().mean() < 0.8
    fit.save(tmp_path / "model.json")
    for model in (fit, rg.load(tmp_path / "model.json")):
        assert_allclose(model.predict(new), expected, atol=1e-7)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("response", "family", "link"),
    [("count", "poisson", None), ("won", "binomial", "probit"), ("exp(y / 9)", "Gamma", "log")],
)
def test_a_glm_equals_its_dummies(kind, response, family, link):
    options = {"family": family, "link": link, "weights": "w", "tol": 1e-12}
    fit, full = both(
        f"{response} ~ x + g + offset(u / 9)", "unit + year", panel(kind), rg.glm, **options
    )
    assert_same(fit, full, 1e-5)
    assert fit.null_deviance == pytest.approx(full.null_deviance)
    assert_allclose(fit.confint(), full.confint(list(fit.coef.index)), atol=1e-5)
    assert_allclose(fit.anova().table.iloc[1:], full.anova().table.iloc[3:], rtol=1e-4)
    assert_allclose(fit.drop1().table.iloc[1:], full.drop1().table.iloc[3:], rtol=1e-4)
    assert_allclose(fit.vcov("HC0").loc["x", "x"], full.vcov("HC0").loc["x", "x"], rtol=1e-4)


def test_a_negative_binomial_equals_its_dummies():
    data = DATA.assign(count=DATA["count"] * DATA.w)
    fit, full = both("count ~ x", "unit", data, rg.glm, family="negative.binomial")
    assert_same(fit, full, 1e-5)
    assert fit.theta == pytest.approx(full.theta, rel=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_two_stages_equal_their_dummies(kind, tmp_path):
    data, factors = panel(kind).eval("x = x + u + k / 4"), "C(unit) + C(firm)"
    fit = rg.ivreg("y ~ x + g | u + k + g", data, absorb="unit + firm", weights="w", vcov="HC1")
    formula = f"y ~ {factors} + x + g | {factors} + u + k + g"
    full = rg.ivreg(formula, data.loc[fit.fitted.index], weights="w", vcov="HC1")
    assert_allclose([fit.coef, fit.se], [full.coef[-3:], full.se[-3:]])
    assert_allclose(fit.summary().diagnostics, full.summary().diagnostics, rtol=1e-6)
    assert_allclose(fit.residuals, full.residuals, atol=1e-8)
    assert fit.r_squared == pytest.approx(full.r_squared)
    assert fit.first_stage()["x"].se["u"] == pytest.approx(full.first_stage()["x"].se["u"])
    fit.save(tmp_path / "model.json")
    assert_allclose(
        rg.load(tmp_path / "model.json").predict(data.loc[fit.fitted.index]), full.fitted
    )
    assert 'absorb = "unit + firm"' in str(fit.update(". ~ . + z | . + z"))


def test_the_calls_that_follow_a_fit_equal_those_of_dummies():
    fit, full = both("y ~ x * g + z", "unit + year", DATA)
    for kind in (1, 2, 3):
        ours = fit.anova(type=kind).table
        assert_allclose(ours, full.anova(type=kind).table.loc[ours.index])
    ours = fit.anova(type=3, vcov="HC1").table
    assert_allclose(ours, full.anova(type=3, vcov="HC1").table.loc[ours.index])
    assert_allclose(fit.drop1().table, full.drop1().table.loc[fit.drop1().table.index])
    assert_allclose(fit.add1("u + h").table, full.add1("u + h").table)
    assert_allclose(fit.pairwise("g"), full.pairwise("g"))
    assert_allclose(fit.slopes("x", at={"g": ["a", "b"]}), full.slopes("x", at={"g": ["a", "b"]}))
    assert_allclose(fit.average_effects(["x", "g"]), full.average_effects(["x", "g"]))
    assert_allclose(fit.estimate("x / z"), full.estimate("x / z"))
    assert fit.test("g").statistic == pytest.approx(full.test("g").statistic)
    assert_allclose(fit.predict(type="terms")["z"], full.predict(type="terms")["z"])
    chosen = rg.step(fit, scope="u + h"), rg.step(full, scope="u + h")
    assert_allclose(chosen[0].steps["AIC"], chosen[1].steps["AIC"])
    assert list(chosen[0].absorbed) == ["unit", "year"]


def test_nested_models_can_differ_in_their_effects():
    plain, one, two = (rg.lm(f"y ~ x {more}", DATA) for more in ("", "| firm", "| firm + year"))
    full = [rg.lm(f"y ~ x {more}", DATA) for more in ("", "+ C(firm)", "+ C(firm) + C(year)")]
    assert_allclose(rg.anova(plain, one, two).table, rg.anova(*full).table)
    with pytest.raises(rg.RegressError, match="not nested"):
        rg.anova(one, rg.lm("y ~ x + z | year", DATA))


@pytest.mark.parametrize("kind", ["unbalanced", "disconnected"])
def test_the_effects_add_up_and_do_not_depend_on_the_order_of_rows(kind):
    data = panel(kind)
    fit, again = (
        rg.lm("y ~ x | unit + firm", d) for d in (data, data.sample(frac=1, random_state=0))
    )
    effects = sum(data[name].map(each) for name, each in fit.absorbed.items())
    assert_allclose((effects + fit.coef["x"] * data.x).dropna(), fit.fitted)
    assert fit.absorbed["firm"].iloc[0] == 0
    for name, each in fit.absorbed.items():
        pd.testing.assert_series_equal(each, again.absorbed[name], atol=1e-8)


@pytest.mark.parametrize(("unit", "origin"), [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_collinearity_is_judged_whatever_the_units(unit, origin):
    data = DATA.assign(
        v=DATA.z * unit + origin, fixed=(DATA.unit * 0.1 + DATA.year) * unit + origin
    )
    fit, plain = rg.lm("y ~ fixed + v | unit + year", data), rg.lm("y ~ z | unit + year", data)
    assert_allclose(fit.coef, [np.nan, plain.coef["z"] / unit], rtol=1e-6)
    small = rg.lm("y ~ I(unit + z * 1e-5) | unit + year", data)
    assert small.se.item() == pytest.approx(plain.se.item() * 1e5)


@pytest.mark.parametrize(
    "labelled",
    [
        lambda unit: "u" + unit.astype(str),
        lambda unit: pd.Categorical(unit, range(99, -1, -1)),
        lambda unit: unit / 8,
        lambda unit: unit * 10**15 + 2**60 + 1,
        lambda unit: pd.to_datetime(unit, unit="D").dt.tz_localize("Asia/Tokyo"),
        lambda unit: unit.astype("Int16"),
    ],
)
def test_any_column_is_a_factor(labelled, tmp_path):
    data, plain = DATA.assign(unit=labelled(DATA.unit)), rg.lm("y ~ x | unit + h:g", DATA)
    rg.lm("y ~ x | unit + h:g", data).save(tmp_path / "model.json")
    rows = plain.fitted.index[::-1]
    assert_allclose(rg.load(tmp_path / "model.json").predict(data.loc[rows]), plain.fitted[rows])


@pytest.mark.filterwarnings("ignore:the data are separated")
@pytest.mark.parametrize(
    "treated", ["I(year == 2003 & unit < 9)", "I((year == 2003 & unit < 9) + unit)"]
)
def test_separation_by_a_term_gives_an_infinite_estimate(treated, tmp_path):
    data = DATA.assign(count=DATA["count"].mask((DATA.year == 2003) & (DATA.unit < 9), 0))
    fit, full = both(f"count ~ x + {treated}", "unit + year", data, rg.glm, family="poisson")
    assert fit.coef.iloc[1] == -np.inf
    assert_same(fit, full, 1e-4)
    assert_allclose(fit.confint(), full.confint(list(fit.coef.index)), rtol=1e-3)
    fit.save(tmp_path / "model.json")
    assert_allclose(
        rg.load(tmp_path / "model.json").predict(data.loc[fit.fitted.index]), fit.fitted
    )


@pytest.mark.filterwarnings("ignore:the data are separated")
def test_separation_among_the_effects_alone_leaves_the_estimates_at_their_limits():
    data = panel("nested").query("unit < 20 | year > 2003")
    data = data.assign(count=data["count"].mask((data.unit < 20) & (data.year > 2003), 0))
    fit, full = both("count ~ x", "unit + year", data, rg.glm, family="poisson")
    assert np.isinf(full.coef).any()
    assert_allclose([fit.coef["x"], fit.se["x"]], [full.coef["x"], full.se["x"]], rtol=1e-4)
    assert_allclose(fit.fitted, full.fitted, atol=1e-4)


@pytest.mark.parametrize("cluster", ["unit", "state", "label"])
def test_clustered_errors_do_not_count_effects_within_the_clusters(cluster):
    data = DATA.assign(label=DATA.state.astype(str))
    fit, full = both("y ~ x", "unit + year", data, vcov=rg.cluster(cluster))
    levels = len(fit.absorbed["unit"])
    assert (fit.se["x"] / full.se["x"]) ** 2 == pytest.approx(
        fit.df_residual / (fit.df_residual + levels - 1)
    )
    other = rg.cluster("firm")
    assert fit.vcov(other).iloc[0, 0] == pytest.approx(full.vcov(other).loc["x", "x"])


def test_a_solve_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(dummies, "factored", lambda matrix: None)
    monkeypatch.setattr(dummies, "_MOST_STEPS", 3)
    with pytest.raises(rg.DataError, match="did not converge"):
        rg.lm("y ~ x | unit + firm", panel("chain"))


def test_a_long_chain_of_firms_is_solved_exactly():
    """Each firm shares one unit with the next, so that their differences can be read off."""
    data = panel("chain", 4 * (conjugate.MOST_DENSE + 500))
    truth = np.sin(data.firm / 50) * 9 + data.unit % 7
    fit = rg.lm("I(2 * x + truth) ~ x + truth | unit + firm + year", data.assign(truth=truth))
    assert_allclose(fit.coef, [2, np.nan])
    assert_allclose(fit.residuals, 0, atol=1e-8)
    assert fit.df_residual == len(data) - data[["unit", "firm", "year"]].nunique().sum() + 1


@pytest.mark.parametrize(
    "spelling",
    [
        "rg.lm('y ~ x', d, absorb='unit + year')",
        "rg.lm('y ~ .', d, absorb=['unit', 'year'])",
        "rg.lm('y ~ . | unit + year', d)",
        "rg.lm('y ~ 0 + x | unit + year', d)",
        "rg.lm('y ~ 1 | unit', d).update('. ~ . + x | . + year')",
        "rg.lm('y ~ x | unit', d).update(absorb='. + year')",
        "rg.lm('y ~ 1 | unit + year', d).update('. ~ x')",
    ],
)
def test_spellings(spelling):
    fit = eval(spelling, {"rg": rg, "d": DATA[["y", "x", "unit", "year"]]})
    assert_allclose(fit.coef, rg.lm("y ~ x | unit + year", DATA).coef)
    assert fit.update(". ~ . | 0").absorbed == {}


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x | unit | z", "ivreg"),
        ("y ~ x + (1 | unit)", "need a mixed model"),
        ("y ~ x | offset(z)", "before the bar"),
        ("y ~ x | name", r"(?s)differ only by spaces or case.*\^\^\^\^"),
        ("y ~ x * g + x:z | unit", "lacks its margin z.*x \\* z | unit"),
    ],
)
def test_refusals(formula, message):
    with pytest.raises(rg.RegressError, match=message):
        rg.lm(formula, DATA.assign(name=DATA.g.mask(DATA.w == 1, "A")))


def test_dummies_point_to_the_bar():
    data = panel("nested", 10_100)
    with pytest.raises(rg.FormulaError, match="absorb it after a bar"):
        rg.lm("y ~ C(unit)", data)
    assert "y ~ x | C(unit)" in str(rg.lm("y ~ x + C(unit)", data[:800]).summary())


def test_compare_has_a_row_for_each_factor():
    fits = [rg.lm(f"y ~ x {more}", DATA) for more in ("", "| unit", "+ C(year) | unit")]
    table = rg.compare(*fits, drop="C(year)").table
    assert table.loc[["unit", "year"]].to_numpy().tolist() == [
        ["No", "Yes", "Yes"],
        ["No", "No", "Yes"],
    ]
    assert table.loc["Within R-squared"].tolist()[:2] == ["", f"{fits[1].within_r_squared:#.4g}"]
