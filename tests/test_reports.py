import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

NAME, LEVEL = "<b>|_%$&", "</td>*[x]\\#^~{"


@pytest.fixture
def awkward():
    data = mixed().rename(columns={"x": NAME}).replace({"g": {"b": "b" + LEVEL, "a": "<i>a"}})
    data.loc[0, NAME] = np.nan
    return rg.lm(f"y ~ `{NAME}` * g + z", data)


def results(fit):
    path = rg.subsets(fit.formula, fit.augment())
    return [
        fit.anova(), fit.drop1(), fit.summary(), fit.test("z = 0"), fit.check(),
        fit.durbin_watson(), fit.bootstrap(n=20), fit.cross_validate(),
        rg.compare(fit, fit, names=[NAME, LEVEL]), rg.Table(fit.tidy()), path,
    ]  # fmt: skip


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_in_html(awkward):
    pages = [
        awkward._repr_html_(),
        *(html for r in results(awkward) for html in (r._repr_html_(), r.to_html())),
    ]
    for page in map(Page, pages):
        assert set(page.tags) <= {
            "div",
            "style",
            "table",
            "thead",
            "tbody",
            "tfoot",
            "tr",
            "th",
            "td",
        }
    assert all(text in Page(awkward.summary().to_html()).text for text in (NAME, LEVEL))


def test_names_stay_text_in_markdown_and_latex(awkward):
    for result in results(awkward):
        rows = [re.sub(r"\\.", "", line) for line in result.to_markdown().splitlines()]
        assert len({row.count("|") for row in rows if row.startswith("|")}) == 1
        assert not re.search(r"<[^ \d]|[>_*$`\[]", "".join(rows))
        words = re.sub(r"\$[^$]*\$", "", re.sub(r"\\.", "", result.to_latex()))
        assert not re.search(r"[<>|_%$#^]", words)
    assert r"\textless{}b\textgreater{}\textbar{}\_\%\$\&" in awkward.anova().to_latex()
    assert r"{<}b{>}{|}\_\%\$\&" in awkward.equation(latex=True)


def test_html_adds_baselines_and_the_causes_of_dropped_rows(awkward):
    for shown in (awkward, awkward.summary()):
        text = Page(shown._repr_html_()).text
        assert "Baselines. g: <i>a." in text
        assert f"1 row dropped for missing values in {NAME} (1)." in text
        assert "Baselines" not in str(shown)


def test_a_long_summary_scrolls_and_is_whole():
    page = rg.lm("y ~ C(k)", mixed(3000).assign(k=lambda d: d.index % 1000)).summary()._repr_html_()
    assert 'class="rg-table rg-long"' in page
    assert page.count("<tr>") > 1000


def test_the_books_layout(credit):
    rows = rg.lm("balance ~ gender", credit).summary().to_markdown(layout="book").splitlines()
    assert [[cell.strip() for cell in row.split("|")[1:-1]] for row in (rows[0], *rows[2:])] == [
        ["", "Coefficient", "Std. error", "t-statistic", "p-value"],
        ["Intercept", "509.8031", "33.1281", "15.39", "< 0.0001"],
        ["genderFemale", "19.7331", "46.0512", "0.43", "0.6685"],
    ]


def test_the_tidy_tables_have_brooms_columns(small):
    fit = rg.lm("y ~ log(x) + hat", small.assign(hat=small.g))
    assert (
        " ".join(fit.tidy(conf_int=True))
        == "term estimate std_error statistic p_value conf_low conf_high"
    )
    assert (
        " ".join(fit.glance())
        == "r_squared adj_r_squared sigma statistic p_value df log_lik aic bic deviance "
        "df_residual nobs"
    )
    assert " ".join(fit.augment()) == "y x z g h w hat fitted resid hat_ sigma cooksd std_resid"
    assert_allclose(fit.augment({"x": [1, None], "hat": "a"}).fitted, [fit.fitted[0], np.nan])


def test_new_data_with_the_response_get_residuals(small):
    fit = rg.lm("log(y) ~ x", small[:6])
    new = small[6:].assign(y=small.y.mask(small.x == 8), x=small.x.mask(small.x == 9))
    table = fit.augment(new)
    assert table.columns.tolist() == [*small, "fitted", "resid"]
    assert_allclose(table.resid, np.log(new.y) - fit.predict(new))
    assert table.fitted.isna().sum() == 1


def test_one_fit_for_each_group(auto):
    table = auto.groupby("origin")[["mpg", "weight"]].apply(
        lambda rows: rg.lm("mpg ~ weight", rows).tidy()
    )
    assert_allclose(
        table.query("term == 'weight'").estimate, rg.lm("mpg ~ C(origin)/weight", auto).coef[3:]
    )


@pytest.mark.parametrize("contrast", ["contr.treatment", "contr.sum"])
def test_each_groups_equation_gives_its_predictions(contrast):
    fit = rg.lm("y ~ x * g * h + z:g + z + offset(u)", mixed(), contrasts={"g": contrast})
    lines, values = (
        fit.equation(by=["g", "h"], digits=15).splitlines(),
        {"x": 2.0, "z": 3.0, "u": 0.5},
    )
    assert len(lines) == 6
    for line in lines:
        g, h, right = re.fullmatch(r"g = (\w), h = (\w+): y = (.*)", line).groups()
        assert eval(right, values | {"offset": float}) == pytest.approx(
            fit.predict(values | {"g": g, "h": h})[0]
        )


def test_an_equation_as_latex():
    fit = rg.lm("y ~ x", {"x": [0, 1e9, 2e9], "y": [-1, -2, -3.5]})
    assert (
        fit.equation(latex=True, digits=3)
        == r"\widehat{\mathrm{y}} = -0.917 - 1.25 \times 10^{-9} \cdot \mathrm{x}"
    )


def test_a_comparison_mixes_kinds_of_model(auto):
    plain, two_stage = (
        rg.lm("mpg ~ weight + year", auto),
        rg.ivreg("mpg ~ weight | displacement", auto),
    )
    table = rg.compare(plain, two_stage, names=["OLS", "IV"], vcov="HC1").table
    assert table.loc["year"].tolist() == [f"{plain.coef['year']:.4}***", ""]
    assert table.iloc[4, 1] == f"({two_stage.tidy(vcov='HC1').std_error[1]:.4})"
    assert "HC1" in table.loc["Std. errors", "IV"]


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


def test_any_frame_prints_and_exports():
    table = rg.Table(pd.DataFrame({"n": [1.5, None], "word": ["日本", "a\nb"]}))
    assert str(table).splitlines() == ["    n word", "0 1.5 日本", "1  NA a\\nb"]
    assert "tabular" in rg.Table(pd.DataFrame({"n": []})).to_latex()
