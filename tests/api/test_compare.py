import numpy as np
import pytest

import regress as rg
from regress.report.comparison import Style
from tests.simulate import mixed

DATA = mixed()


def exports(table):
    return str(table), table._repr_html_(), table.to_latex(), table.to_markdown(), table.to_html()


def rows(table):
    return [label for label in table.table.index if label][1:]


def test_one_term_is_one_row_however_it_is_spelled():
    first = rg.lm("y ~ x * z + I(x^2) + C(w) + log(u)", DATA)
    table = rg.compare(
        first, rg.lm("y ~ np.log(u) + factor(w) + z * x + I(x**2)", DATA), statistics=[]
    )
    assert rows(table) == first.coef.index.tolist()
    assert table.table["(1)"].equals(table.table["(2)"].rename("(1)"))


def test_coefficients_that_share_a_name_are_kept_apart():
    assert rows(rg.compare(rg.lm("y ~ g + gb", DATA.assign(gb=DATA.x)))).count("gb") == 2
    assert (
        rows(
            rg.compare(
                rg.lm("y ~ C(w)", DATA), rg.lm("y ~ C(w)", DATA, contrasts={"w": "contr.sum"})
            )
        ).count("C(w)2")
        == 2
    )


def test_a_factor_left_out_becomes_one_row():
    fits = rg.lm("y ~ x + z", DATA), rg.lm("y ~ x + z + C(k) + g", DATA)
    table = rg.compare(
        *fits, keep=["z", "x"], statistics="nobs", labels={"k": "Stores", "x": "Price"}
    )
    assert rows(table) == ["z", "Price", "Stores", "g", "Observations"]
    assert table.table.loc["Stores"].tolist() == ["No", "Yes"]
    assert rows(rg.compare(*fits, drop=["C(k)", "(Intercept)", "gb"], statistics=[])) == [
        "x",
        "z",
        "gc",
        "k",
    ]
    with pytest.raises(rg.RegressError, match="no coefficient named 'u'"):
        rg.compare(*fits, keep="u")


def test_labels_reach_the_parts_of_an_interaction():
    table = rg.compare(
        rg.lm("y ~ x * h", DATA), labels={"x": "Price", "h": "Shelf", "y": "Sales"}, statistics=[]
    )
    assert rows(table)[1:] == ["Price", "Shelf hi", "Price × Shelf hi"]
    assert table.table.iloc[0, 0] == "Sales"


def test_the_cells_are_each_models_own_numbers():
    fit = rg.lm("y ~ u", DATA)
    table = rg.compare(fit, fit, vcov=["HC3", None], digits=2, stars={"+": 0.99, "++": 1e-9}).table
    assert table.iloc[3, 0] == f"{fit.coef['u']:.2f}+"
    assert table.iloc[4].tolist() == [
        f"({fit.tidy(vcov=kind).std_error[1]:.2f})" for kind in ("HC3", None)
    ]
    fit = rg.lm("log(exp(y)) ~ u", DATA)
    table = rg.compare(fit, exponentiate=True, digits=3).table
    assert table.iloc[2, 0] == f"({np.exp(fit.coef.iloc[0]) * fit.se.iloc[0]:.3f})"
    assert "90% confidence intervals" in str(rg.compare(fit, conf_int=True, level=0.9))
    low, high = np.exp(fit.confint("u", level=0.9).iloc[0])
    table = rg.compare(
        fit, conf_int=True, level=0.9, exponentiate=True, digits=3, stars=False
    ).table
    assert table.iloc[3:5, 0].tolist() == [
        f"{np.exp(fit.coef['u']):.3f}",
        f"[{low:.3f}, {high:.3f}]",
    ]


def test_every_export_has_the_legend_the_errors_and_the_caption():
    fit = rg.lm("y ~ x", DATA, vcov=rg.cluster("k"))
    for text in exports(
        rg.compare(fit, fit.update(vcov="HC1"), caption="Sales", stars={"*": 0.123})
    ):
        assert all(part in text for part in ("0.123", "clustered by k", "HC1", "Sales"))


@pytest.mark.parametrize(
    "change",
    [{"formula": "I(2 * y) ~ ."}, {"subset": "k > 0"}, {"data": mixed(seed=1)}, {"weights": "k"}],
)
def test_likelihoods_of_other_data_are_not_shown(change):
    fit = rg.lm("y ~ x", DATA)
    assert "AIC" in rows(rg.compare(fit, fit.update(". ~ z", data=DATA[::-1])))
    table = rg.compare(fit, fit.update(**change), statistics=["aic", "bic", "log_lik", "nobs"])
    assert rows(table)[2] == "Observations"
    assert not {"AIC", "BIC", "Log-likelihood"} & set(rows(table))
    assert "No likelihoods" in table.to_latex()


def test_likelihoods_of_other_rows_with_the_same_responses_are_not_shown():
    twice = DATA.iloc[[*range(300)] * 2].reset_index()
    halves = [rg.lm("y ~ x", twice, subset=np.arange(300) + start) for start in (0, 300)]
    assert "AIC" not in rows(rg.compare(*halves))


def test_raw_latex_stays_raw_in_interactions_levels_and_notes():
    fit, raw = rg.lm("y ~ x * g", DATA), rg.latex
    labels = {"x": raw("$x_1$"), "g": raw(r"\emph{G}"), "y": raw("$y$")}
    table = rg.compare(fit, fit, names=[raw("$M_1$"), "M_2"], labels=labels, vcov=[None, "HC1"])
    latex = table.to_latex()
    assert all(part in latex for part in (r"$x_1$ $\times$ \emph{G} b &", "$y$ & $y$"))
    assert (latex.count("$M_1$"), latex.count(r"M\_2")) == (2, 2)


def test_a_comparison_mixes_kinds_of_model(auto):
    plain, two_stage = (
        rg.lm("mpg ~ weight + year", auto),
        rg.ivreg("mpg ~ weight | displacement", auto),
    )
    table = rg.compare(plain, two_stage, names=["OLS", "IV"], vcov="HC1").table
    assert table.loc["year"].tolist() == [f"{plain.coef['year']:.4}***", ""]
    assert table.iloc[4, 1] == f"({two_stage.tidy(vcov='HC1').std_error[1]:.4})"
    assert "HC1" in table.loc["Std. errors", "IV"]


CARS = rg.datasets.load("Auto").assign(us=lambda cars: np.where(cars.origin == 1, "US", "abroad"))


def test_a_dict_of_models_of_several_kinds():
    lasso = rg.lasso("mpg ~ weight + year", CARS).model(0.5)
    weighted = rg.lm("mpg ~ weight", CARS, weights="year")
    shown = rg.compare({"a": lasso, "b": weighted}, rows={"Own": [True, 2]}, notes="Mine.")
    table = shown.table
    assert float(table.loc["year", "a"]) == pytest.approx(lasso.coef["year"], rel=1e-3)
    assert table.loc[["Own", "Estimator", "Weights"], "b"].tolist() == ["2", "WLS", "year"]
    assert repr(shown).endswith("Mine.")


def test_a_table_of_effects_keeps_its_numbers_and_notes():
    fit = rg.glm("us ~ weight + year", CARS, family="binomial")
    effects = fit.average_effects()
    shown = rg.compare(fit, effects, keep="year", stars=False, digits=6)
    assert shown.table["(2)"].tolist()[1:3] == [
        f"{effects.loc['year', 'Estimate']:.6f}",
        f"({effects.loc['year', 'Std. Error']:.6f})",
    ]
    assert f"(2): {effects.notes[0]}" in repr(shown)


def test_only_what_is_on_a_log_scale_becomes_a_ratio():
    fits = [rg.lm(f"{y} ~ us", CARS) for y in ("mpg", "log(mpg)", "log10(mpg)")]
    shown = rg.compare(fits, exponentiate=True, conf_int=True, reference=True, statistics=[])
    assert shown.table.iloc[1:, 1].tolist() == shown.table.iloc[1:, 2].tolist()
    assert shown.table.iloc[3].tolist() == ["0 (ref.)", "1 (ref.)", "1 (ref.)"]
    assert "coefficients in (1); ratios of geometric means in (2), (3)" in repr(shown)
    natural, decimal = (fit.tidy(exponentiate=True)["estimate"] for fit in fits[1:])
    assert decimal.tolist() == pytest.approx(natural.tolist())
    for call in (fits[0].tidy, lambda **options: rg.compare(fits[0], **options)):
        with pytest.raises(rg.RegressError, match="not logarithms"):
            call(exponentiate=True)


def test_rounding_never_hides_the_side_of_one():
    fit = rg.lm("log(mpg) ~ I(weight * 100)", CARS)
    cell = rg.compare(fit, exponentiate=True, conf_int=True, digits=2).table.iloc[4, 0]
    assert all(float(end) < 1 for end in cell.strip("[]").split(","))
    row = fit.tidy(exponentiate=True, conf_int=True).to_markdown().splitlines()[3]
    assert float(row.split("|")[-2]) < 1


def test_the_statistics_of_a_paper():
    logit = rg.glm("us ~ weight", CARS, family="binomial")
    iv = rg.ivreg("mpg ~ horsepower | cylinders + weight", CARS, vcov=rg.cluster("year"))
    wanted = ["n_clusters", "mean_y", "pseudo_r_squared", "hansen_j"]
    table = rg.compare(logit, iv, statistics=wanted, digits=6).table
    j = iv.summary().diagnostics.loc["Hansen's J", "statistic"]
    mcfadden = 1 - logit.loglik / logit.update(". ~ 1").loglik
    assert table.loc["Pseudo R-squared"].tolist() == [f"{mcfadden:.6f}", ""]
    expected = ["13", f"{CARS.mpg.mean():.6f}", f"{j:.6f}"]
    assert table.loc[["Clusters", "Mean of response", "Hansen's J"], "(2)"].tolist() == expected
    assert table.loc["Response", "(1)"].startswith("us = ")
    assert f"J: chi-squared(1) = {j:.4g}" in iv.summary().to_html()


@pytest.mark.parametrize("quote", ["", "`"])
def test_labels_name_a_column_with_or_without_backticks(quote):
    data = DATA.rename(columns={"y": "y 1", "x": "x 1", "h": "h 1", "z": "x1"})
    names = {"y 1": "Sales", "h 1": "Shelf"}
    labels = {quote + name + quote: label for name, label in names.items()} | {"x1": "Age"}
    table = rg.compare(rg.lm("`y 1` ~ `x 1` + x1 * `h 1`", data), labels=labels, statistics=[])
    assert rows(table)[1:] == ["`x 1`", "Age", "Shelf hi", "Age × Shelf hi"]
    assert table.table.iloc[0, 0] == "Sales"


def test_a_table_of_effects_is_described_as_its_model_is():
    cars = CARS.assign(start=CARS.origin.map({2: 76, 3: 79}))
    fit = rg.lm("mpg ~ sunab(start, year) | origin + year", cars, weights="weight")
    effects = fit.treatment_effects(vcov="HC1").round(3)
    shown = rg.compare(fit, effects, rg.lm("mpg ~ 1", cars), keep="ATT", vcov="HC1")
    below = shown.table.loc["origin":]
    assert below["(2)"].tolist() == below["(1)"].tolist()
    assert below.loc[["year", "Observations", "Std. errors"], "(2)"].tolist() == [
        "Yes",
        str(len(cars)),
        "HC1",
    ]
    assert shown.table.loc["Response", "(2)"] == "mpg"
    assert repr(shown).count("heteroscedasticity") == 1
    assert not any("sunab" in row for row in rg.compare(effects).table.index)
    assert "Observations" not in rg.compare(effects * 2).table.index


def test_the_effective_f_is_a_statistic_of_one_endogenous_regressor():
    one = rg.ivreg("mpg ~ horsepower | year + weight", CARS, vcov="HC1")
    two = rg.ivreg("mpg ~ horsepower + cylinders | year + weight", CARS)
    row = rg.compare(one, two, statistics="effective_f", digits=2).table.loc["Effective F"]
    assert row.tolist() == [f"{one.effective_f:.2f}", ""]


def test_a_model_with_unit_trends_has_the_units_effects_too():
    fits = [rg.lm(f"mpg ~ weight | {each}", CARS) for each in ("origin", "origin[year]", "year")]
    table = rg.compare(fits).table
    assert table.loc["origin"].tolist() == ["Yes", "Yes", "No"]
    assert table.loc["origin[year]"].tolist() == ["No", "Yes", "No"]


def test_a_comparison_without_rows_is_refused():
    with pytest.raises(rg.RegressError, match="nothing to compare"):
        rg.compare(rg.lm("y ~ x", DATA).tidy(), keep=[])


@pytest.mark.parametrize(
    ("value", "text"),
    [(-1.19996, "-1.200"), (27.003, "27.00"), (0.218, "0.2180"), (999.97, "1000"), (3, "3"),
     (123456.7, "123457"), (2e-9, "2e-09"), (float("inf"), "Inf"), (float("nan"), "NA")],
)  # fmt: skip
def test_a_comparison_keeps_final_zeros(value, text):
    assert Style(None, {}).number(value) == text


def test_an_effect_takes_the_label_of_its_predictor():
    effects = rg.lm("y ~ g", DATA).average_effects()
    rows = rg.compare(effects, labels={"g": "Group", "g: c-a": "Last"}).table.index
    assert {"Group b-a", "Last"} <= set(rows)
