"""multinom and polr. Plain numbers are those of R's nnet, MASS and sandwich."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import regress as rg
from regress.estimators.categorical import newton
from tests.simulate import outcomes

WAGE = rg.datasets.load("Wage")[:600].assign(e=lambda d: d.education.astype(str).str[0].astype(int))
DATA = outcomes(300).assign(c=lambda d: pd.qcut(d.y + 2 * np.sin(d.index), 4, labels=list("lmno")))
each_function = pytest.mark.parametrize("function", [rg.multinom, rg.polr])


def test_multinom_agrees_with_r():
    fit = rg.multinom("e ~ age + jobclass", WAGE)
    assert_allclose(fit.coef[-3:], [-1.37955156, 0.02276382, 1.8356981], 1e-5)
    assert_allclose(fit.se[-3:], [0.6853382, 0.0153402, 0.3834086], 1e-5)
    assert_allclose(fit.confint(), fit.confint(method="wald"))
    lines = str(fit.summary()).split("\n")
    assert lines[10:12] == ["Std. Errors:", "  (Intercept)        age jobclass2. Information"]
    assert lines[-2:] == ["Residual Deviance: 1786.952 ", "AIC: 1810.952 "]


def test_polr_agrees_with_r():
    fit = rg.polr("e ~ age + jobclass", WAGE)
    # MASS's Hessian is by differences, which moves two last digits: 0.006478 and -5.4081.
    assert str(fit.summary()).split("\n")[3:11] == [
        "Coefficients:",
        "                          Value Std. Error t value",
        "age                    0.007048   0.006477   1.088",
        "jobclass2. Information 0.947396   0.151474   6.255",
        "",
        "Intercepts:",
        "    Value   Std. Error t value",
        "1|2 -1.6446  0.3041    -5.4085",
    ]
    assert_allclose(fit.confint()[:2], [[-0.005649467, 0.01975541], [0.651832, 1.2458366]], 1e-3)
    assert_allclose(fit.update(vcov="HC0").se[:3], [0.006766619, 0.151803071, 0.3148054], 1e-3)
    clustered = fit.update(vcov=rg.cluster("year")).se[:3]
    assert_allclose(clustered, [0.01262611, 0.16584136, 0.53042278], 1e-3)
    assert_allclose(fit.drop1().table["LRT"][1:], [1.184, 40.033], 1e-3)
    assert rg.polr("e ~ age", WAGE, weights="year - 2002").bic == pytest.approx(6940.769)


@each_function
@pytest.mark.filterwarnings("ignore:.*(whole|integer)")
def test_two_classes_give_the_logit(function):
    formula = "won ~ x + g + offset(z / 9)"
    fit = function(formula, DATA, weights="0.5 + (u > 0)")
    logit = rg.glm(formula, DATA, family="binomial", weights="0.5 + (u > 0)", tol=1e-14)
    order = [0, 1, 2, 3] if function is rg.multinom else [3, 0, 1, 2]
    assert_allclose(fit.coef.iloc[order].abs(), logit.coef.abs(), 1e-6)
    for vcov in (None, "HC1", rg.cluster("k"), rg.newey_west(lags=2)):
        assert_allclose(np.diag(fit.vcov(vcov))[order], np.diag(logit.vcov(vcov)), 1e-5)
    for kind in (1, 2, 3):
        assert_allclose(fit.anova(type=kind).table, logit.anova(type=kind).table, 1e-5)
    for call in (
        lambda f: f.score(),
        lambda f: f.cross_validate(folds=3, seed=0).table,
        lambda f: f.add1("u").table.drop(columns="AIC"),  # a glm rounds its trials
    ):
        assert_allclose(call(fit), call(logit), 1e-5)
    assert_allclose(fit.average_effects()[1::2], logit.average_effects(), 1e-4)


@each_function
@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e7)])
def test_units_and_origin_do_not_matter(function, unit, origin):
    fit, moved = (function("c ~ x + g", d) for d in (DATA, DATA.assign(x=DATA.x * unit + origin)))
    assert_allclose(moved.predict(se_fit=True), fit.predict(se_fit=True), 1e-5)
    robust = [each.anova(type=2, vcov="HC0").table for each in (moved, fit)]
    assert_allclose(*robust, 1e-5)
    ends = [each.confint("x", method="profile") for each in (moved, fit)]
    assert_allclose(ends[0] * unit, ends[1], 1e-5)


@each_function
def test_weights_are_counts(function):
    counts = DATA.index % 3
    fit = function("c ~ x + g", DATA, weights=counts.to_numpy())
    repeated = function("c ~ x + g", DATA.loc[DATA.index.repeat(counts)])
    for call in (lambda f: [f.coef, f.se], lambda f: f.bic, lambda f: f.average_effects()):
        assert_allclose(call(fit), call(repeated), 1e-6)


@each_function
def test_an_aliased_column_changes_no_chance_that_is_known(function):
    data = DATA.assign(twice=2 * DATA.x + 1)
    fit, plain = function("c ~ x + twice + g", data), function("c ~ x + g", data)
    assert_allclose(fit.coef.dropna(), plain.coef)
    assert_allclose(fit.predict(data, se_fit=True), plain.predict(data, se_fit=True), 1e-6)
    assert_allclose(fit.means("g"), plain.means("g"), 1e-6)
    with pytest.warns(rg.RegressWarning, match="cannot estimate 1 prediction"):
        assert fit.predict(data[:1].assign(twice=0), type="class").isna().all()


@each_function
def test_many_rows_give_what_few_give(function):
    few = function("c ~ x + C(k %% 7)", DATA, vcov="HC0")
    many = function("c ~ x + C(k %% 7)", pd.concat([DATA] * 100), vcov="HC0")
    assert_allclose([many.coef, 10 * many.se], [few.coef, few.se], 1e-5)


@each_function
def test_results_for_each_row(function):
    fit = function("c ~ x + g", DATA)
    assert fit.classes == list(fit.fitted) == list("lmno")
    assert_allclose(fit.residuals + fit.fitted, pd.get_dummies(DATA.c), atol=1e-12)
    assert fit.predict(DATA, type="class").tolist() == fit.fitted.idxmax(axis=1).tolist()
    assert_allclose(fit.augment()["fitted_m"], fit.fitted["m"])
    assert_allclose(fit.confusion(), pd.crosstab(fit.predict(type="class"), DATA.c, dropna=False))
    assert fit.score().log_loss.item() == pytest.approx(fit.deviance / 600)
    assert rg.anova(fit.update(". ~ g"), fit).table["Deviance"].iloc[1] == pytest.approx(
        fit.drop1().table["LRT"]["x"]
    )


def test_the_classifier_takes_any_number_of_classes():
    pytest.importorskip("sklearn")
    from regress.sklearn import FormulaClassifier

    data = DATA.assign(c=DATA.c.cat.reorder_categories(list("omnl")))
    expected = rg.multinom("c ~ x + g", DATA)
    for formula, y in (("~ x + g", data.c), ("c ~ x + g", None), ("c ~ x + g", data.c)):
        found = FormulaClassifier(formula).fit(data, y)
        assert_allclose(found.predict_proba(data), expected.fitted, 1e-6)
        assert found.predict(data).tolist() == expected.predict(type="class").tolist()


def test_check_finds_the_term_whose_odds_are_not_proportional():
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 2000))
    data = pd.DataFrame({"x": x, "z": z, "noise": random.logistic(size=2000)})
    sound = rg.polr("cut(x + z + noise, c(-99, -1, 0, 1, 99)) ~ x + z", data)
    assert not sound.check().flagged
    spread = sound.update("cut(x + exp(z / 2) * noise, c(-99, -1, 0, 1, 99)) ~ .")
    assert "z" in spread.check().table.loc["Non-proportional odds", "where"]


def test_the_score_statistic_is_that_of_dense_matrices():
    fit = rg.polr("c ~ x", DATA)

    def chances(b):
        below = special.expit(b[:3] - np.outer(DATA.x, b[3:]))
        return np.diff(below, prepend=0, append=1)

    at = np.append(fit.coef[1:], [fit.coef["x"]] * 3)
    slopes = np.array([chances(at + d) - chances(at - d) for d in 1e-6 * np.eye(6)]) / 2e-6
    score = (slopes * pd.get_dummies(DATA.c).to_numpy() / chances(at)).sum(axis=(1, 2))
    information = np.einsum("irc,jrc->ij", slopes, slopes / chances(at))
    statistic = score @ np.linalg.solve(information, score)
    assert f"{statistic:.4g} on 2 DF" in fit.check().table["evidence"].iloc[1]


@each_function
def test_the_plot_has_each_class(function):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    fit = function("c ~ g + x", DATA)
    curves = np.array([line.get_ydata() for line in fit.plot().lines])
    assert_allclose(curves.sum(axis=0), np.ones(200))
    points = np.array([line.get_ydata() for line in fit.plot("g").lines])
    assert_allclose(points.T.ravel(), fit.means("g")["Estimate"])
    for plot in (rg.plots.fitted_line, rg.plots.terms):
        with pytest.raises(rg.RegressError, match=r"use fit.plot\(\)"):
            plot(fit)
    pyplot.close("all")


@each_function
def test_a_class_without_rows_is_left_out(function):
    with pytest.warns(rg.RegressWarning, match="class 'm', which is left out"):
        assert function("c ~ x", DATA, subset="c != 'm'").classes == list("lno")
    with pytest.raises(rg.DataError, match="class 'm' has a weight of zero"):
        function("c ~ x", DATA, weights="1 * (c != 'm')")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rg.multinom("y ~ x", DATA), "has 300 classes"),
        (lambda: rg.multinom("y ~ x", DATA[:90]), "90 classes for 90 rows"),
        (lambda: rg.multinom("I(0 * y) ~ x", DATA), "only one class"),
        (lambda: rg.multinom("poly(y, 2) ~ x", DATA), "several columns"),
        (lambda: rg.multinom("c ~ x | g", DATA), "cannot absorb"),
        (lambda: rg.multinom("c ~ x + offset(z)", DATA), "one offset"),
        (lambda: rg.polr("c ~ 0 + x", DATA), "its intercepts"),
        (lambda: rg.polr("c ~ x", DATA.astype({"c": str})), "is text"),
        (lambda: rg.polr("c ~ x", DATA, link="log"), "probit"),
        (lambda: rg.polr("c ~ x", DATA, vcov="HC3"), "no single leverage"),
        (lambda: rg.polr("c ~ x", DATA).predict(interval="prediction"), "is a class"),
        (lambda: rg.polr("c ~ x", DATA).r_squared, "is a class"),
        (lambda: rg.glm("c ~ x", DATA, family="binomial"), r"rg.multinom\(\), or rg.polr"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rg.RegressError, match=message):
        call()


@pytest.mark.parametrize(
    ("function", "ratios", "compared", "response"),
    [
        (rg.multinom, "odds ratios", "each class, against l", "c, against l"),
        (rg.polr, "cumulative odds ratios", "a higher class, against a lower", "c, towards o"),
    ],
)
def test_ratios_say_which_classes_they_compare(function, ratios, compared, response):
    fit = function("c ~ x", DATA)
    table, both = fit.tidy(exponentiate=True), rg.compare(fit, exponentiate=True)
    chances = fit.predict({"x": [0, 1]})
    odds = chances.o / chances.l if function is rg.multinom else chances.o / (1 - chances.o)
    slopes = table[table.term.str.endswith("x")]
    assert_allclose(slopes.estimate.iloc[-1], odds[1] / odds[0])
    assert f"chance of {compared}" in table.notes[0]
    assert f"Estimates are {ratios}" in table.notes[1]
    assert f"Estimates are {ratios}" in str(both)
    assert set(both.table.loc["Response"]) == {response}


def test_a_cloglog_slope_is_the_inverse_of_a_hazard_ratio():
    fit = rg.polr("c ~ x", DATA, link="cloglog")
    table, hazards = fit.tidy(exponentiate=True), -np.log1p(-fit.predict({"x": [0, 1]}).l)
    assert_allclose(table.estimate[0], hazards[0] / hazards[1])
    assert "inverse hazard ratios" in table.notes[1]
    with pytest.raises(rg.RegressError, match="probit scale are not logarithms"):
        fit.update(link="probit").tidy(exponentiate=True)


@pytest.mark.parametrize(("function", "rows"), [(rg.multinom, "m:x n:x o:x"), (rg.polr, "x")])
def test_a_forest_has_no_intercepts_or_thresholds(function, rows):
    pytest.importorskip("matplotlib")
    axes = rg.plots.coefficients(function("c ~ x", DATA), exponentiate=True)
    assert [label.get_text() for label in axes.get_yticklabels()] == rows.split()
    assert "odds ratio" in axes.get_xlabel().lower()


def test_a_comparison_labels_and_matches_the_terms_of_each_class():
    fits = rg.multinom("c ~ x * u", DATA), rg.multinom("c ~ u * x", DATA)
    table = rg.compare(fits, labels={"x": "Dose", "o": "Top"}, drop="(Intercept)").table
    assert table.loc["Dose × u", "(1) Top"] == table.loc["Dose × u", "(2) Top"] != ""


def test_each_class_has_its_reference_level():
    table = rg.compare(rg.multinom("c ~ g", DATA), exponentiate=True, reference=True).table
    assert table.loc[f"g{min(DATA.g)}"].tolist() == ["1 (ref.)"] * 3


@pytest.mark.parametrize(("x", "marks"), [("x", "Shaded"), ("g", "Bars")])
def test_a_plot_says_what_its_intervals_are(x, marks):
    pytest.importorskip("matplotlib")
    figure = rg.polr("c ~ x + g", DATA).plot(x, level=0.9).figure
    texts = [each.get_text() for each in figure.findobj(lambda a: hasattr(a, "get_text"))]
    assert f"{marks}: 90% confidence intervals." in " ".join(texts)


def test_without_an_intercept_the_null_model_has_equal_chances():
    assert rg.multinom("c ~ 0 + x", DATA).null_deviance == pytest.approx(2 * 300 * np.log(4))


def test_multinom_refuses_an_offset_from_three_classes_on():
    with pytest.raises(rg.FormulaError, match="one offset cannot say"):
        rg.multinom("g ~ x + offset(z)", DATA)


@pytest.mark.filterwarnings("ignore:the data are separated")
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_which_estimates_are_infinite_does_not_depend_on_units(unit):
    data = DATA.assign(v=unit * DATA.u * (DATA.g == "c") * (DATA.k < 3))
    coef = rg.multinom("g ~ x + v", data).coef
    assert coef["c:v"] == np.inf
    assert np.isfinite(coef[["b:x", "c:x"]]).all()


@each_function
def test_a_fit_that_runs_out_of_steps_is_an_error(function, monkeypatch):
    monkeypatch.setattr(newton, "_MOST_STEPS", 1)
    with pytest.raises(rg.DataError, match="did not converge"):
        function("c ~ x", DATA)


@each_function
def test_ratios_of_chances_are_those_of_average_predictions(function):
    fit = function("c ~ x + h", DATA)
    low, high = (fit.predict(DATA.assign(h=level)).mean() for level in ("lo", "hi"))
    ratios, step = fit.average_effects("h", ratio=True), fit.average_effects("h")
    assert_allclose(ratios["Estimate"], high / low)
    assert_allclose(step["Estimate"], high - low)


@each_function
def test_the_pseudo_r_squared_is_mcfaddens(function):
    fit, counts = function("c ~ x + g", DATA), DATA.c.value_counts()
    null = counts @ np.log(counts / counts.sum())
    shown = rg.compare(fit, statistics=["pseudo_r_squared"]).table.iloc[-1, 0]
    assert float(shown) == pytest.approx(1 - fit.loglik / null, abs=1e-3)


@pytest.mark.parametrize("function", [rg.polr, rg.multinom])
def test_predicted_intervals_can_be_compared_with_the_observed(auto, function):
    data = auto.assign(band=pd.cut(auto.mpg, 3))
    fit = function("band ~ weight", data)
    wrong = fit.predict(type="class") != data.band
    assert wrong.mean() == pytest.approx(fit.score().error_rate.item())


def test_a_factor_that_enters_as_a_score_is_plotted_by_its_levels(auto):
    pytest.importorskip("matplotlib")
    data = auto.assign(size=pd.cut(auto.weight, 3, labels=["small", "middling", "large"]))
    axes = rg.multinom("origin ~ as.numeric(size)", data).plot("size")
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["small", "middling", "large"]


def test_a_new_class_is_named_with_a_cure_that_works(auto):
    fit = rg.multinom("origin ~ weight", auto)
    with pytest.raises(rg.DataError, match=r"new level '4'.* Label the classes alike"):
        fit.score(auto.assign(origin=auto.origin + 1), unseen="nan")
