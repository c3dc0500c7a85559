"""The printed values of the course, and the notebooks that reproduce them."""

import json
import os
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import regress as rg

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
HAS_ADVERTISING = Path(os.environ.get("REGRESS_DATA", "-"), "Advertising.csv").is_file()
needs_advertising = pytest.mark.skipif(
    not HAS_ADVERTISING, reason="Advertising.csv is not in the folder named by REGRESS_DATA"
)

# Each printed value, to the digits at which it is printed.
TABLES = {
    "Advertising": {
        "sales ~ TV": {
            "fit.coef": "7.0326 0.0475",
            "fit.tidy().std_error": "0.4578 0.0027",
            "fit.confint('TV').iloc[0]": "0.042 0.053",
            "fit.sigma, fit.r_squared, fit.summary().f_test.statistic": "3.26 0.612 312.1",
        },
        "sales ~ TV + radio + newspaper": {
            "*fit.coef, fit.tidy().p_value[3]": "2.939 0.046 0.189 -0.001 0.8599",
            "fit.sigma, fit.r_squared, fit.summary().f_test.statistic": "1.69 0.897 570",
            "data.TV.corr(data.sales), data.radio.corr(data.newspaper)": "0.7822 0.3541",
        },
        "sales ~ TV * radio": {
            "*fit.coef, fit.r_squared": "6.7502 0.0191 0.0289 0.0011 0.968",
            "fit.slopes('TV', at={'radio': [0, 100]})['Estimate']": "0.019 0.13",
        },
    },
    "Credit": {
        "balance ~ gender": {
            "*fit.coef, *fit.tidy().loc[1, ['std_error', 'p_value']]": "509.80 19.73 46.05 0.6685",
            "fit.update(contrasts={'gender': [-1, 1]}).coef": "519.67 9.87",
        },
        "balance ~ C(ethnicity)": {
            "*fit.coef, fit.pairwise('ethnicity')['diff'].iloc[2]": "531.00 -18.69 -12.50 6.18",
            "[fit.summary().f_test.p_value]": "0.96",
        },
        "balance ~ age + limit": {"fit.coef": "-173.411 -2.291 0.173"},
        "balance ~ rating + limit": {"fit.coef": "-377.537 2.202 0.025"},
        "balance ~ age + rating + limit": {"fit.vif()['VIF']": "1.01 160.67 160.59"},
    },
    "Auto": {
        "mpg ~ horsepower + I(horsepower**2)": {
            "*fit.coef, fit.r_squared": "56.9001 -0.4662 0.0012 0.688"
        },
        "mpg ~ horsepower": {"[fit.r_squared]": "0.606"},
    },
}

# What each notebook's output must show.
SHOWN = {
    "01-tour": "Non-linearity; I(age^2); Coefficient",
    "02-advertising": """7.032594; 0.457843; 0.047537; 0.002691; 0.042; 0.053; 3.259; 0.6119; 312.1;
        2.9389; 0.0458; 0.1885; -0.0010; 0.8599; 1.686; 0.8972; 570.3; 0.7822; 0.3541;
        6.750e+00; 1.910e-02; 2.886e-02; 1.086e-03; 0.9678; 0.019 * TV; 0.0011 * TV * radio""",
    "03-qualitative-predictors": """509.80; 19.73; 46.05; 0.6685; 519.67; 9.87; 531.00; -18.69;
        -12.50; 6.18; 0.9575; 593.8 + 5.984 * income; 677.3 + 4.219 * income""",
    "04-diagnostics": """56.9001; -0.4662; 0.0012; 0.688 against 0.606; -173.411; -2.291; 0.173;
        -377.537; 2.202; 0.025; 160.67; dL = 1.201, dU = 1.411; dL = 1.421, dU = 1.674;
        dL = 1.571, dU = 1.780; verdict: reject; Wu-Hausman""",
    "05-chapter-3-lab": "34.55384; -0.95005; 29.80; 42.04; 135.2; 4.8486762",
    "06-selection": "'cp': 10, 'aic': 10, 'bic': 6, 'adj_r_squared': 11; 24.23; 19.25",
    "07-classification": "-1.065e+01; 3.612e-01; 0.585769; -0.6468; 77  97; 34  44; 9627  228",
    "08-shrinkage": "24.23; 19.25; 19.33; 39.9359; 407.356; 0.03695; 0.138181; pca__n_components",
    "09-splines": "143.5931; 9.8888; 3.8098; 0.8050; 268 rows fitted perfectly",
    "10-experiment": "fertilizer:water; Caution: fertilizer interacts; watered, nitrate-control",
    "11-event-study": "Absorbed: shop (500 levels); year::2014:adopter = 0; Log price, lagged",
    "12-mixed": "water:variety; Missing random slope; Effect on the weekly change",
}


def marked(names, advertising):
    return [pytest.param(n, marks=needs_advertising if n == advertising else ()) for n in names]


def assert_shows(notebook, name):
    outputs = [output for cell in notebook["cells"] for output in cell.get("outputs", [])]
    text = "".join("".join(o.get("text") or o["data"]["text/plain"]) for o in outputs)
    assert [value for value in SHOWN[name].split(";") if value.strip() not in text] == []
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert "Warning" not in text


@pytest.mark.parametrize("name", marked(TABLES, "Advertising"))
def test_the_tables_of_the_course(name):
    data = rg.datasets.load(name)
    for formula, checks in TABLES[name].items():
        for expression, printed in checks.items():
            values = eval(f"tuple(({expression}))", {"fit": rg.lm(formula, data), "data": data})
            pairs = zip(values, printed.split(), strict=True)
            assert " ".join(f"{v:.{len(p.partition('.')[2])}f}" for v, p in pairs) == printed


def test_the_logistic_models_of_chapter_4():
    simple = rg.glm("default ~ balance", rg.datasets.load("Default"), family="binomial")
    assert_allclose([simple.coef, simple.se], [[-10.6513, 0.0055], [0.3612, 0.0002]], atol=5e-5)
    assert_allclose(simple.predict({"balance": [1000, 2000]}), [0.00575, 0.586], rtol=5e-4)
    full = simple.update(". ~ . + I(income / 1000) + student")
    assert_allclose(full.coef, [-10.8690, 0.0057, 0.0030, -0.6468], atol=5e-5)
    assert simple.update(". ~ student").coef["studentYes"] == pytest.approx(0.4049, abs=5e-5)


def test_the_confusion_table_of_the_stock_market():
    data = rg.datasets.load("Smarket")
    fit = rg.glm("Direction ~ . - Year - Today", data, family="binomial", subset="Year < 2005")
    later = data[data.Year == 2005]
    counts = later.groupby([fit.predict(later) > 0.5, "Direction"], observed=True).size()
    assert counts.tolist() == [77, 97, 34, 44]


def test_the_poisson_model_of_bikers():
    formula = "bikers ~ mnth + hr + workingday + temp + weathersit"
    fit = rg.glm(formula, rg.datasets.load("Bikeshare"), family="poisson")
    assert_allclose(fit.coef[["workingday", "temp"]], [0.0147, 0.7853], atol=5e-5)


def test_the_leave_one_out_errors_of_chapter_5(auto):
    errors = [rg.lm(f"mpg ~ poly(horsepower, {k})", auto).cross_validate().mse for k in (1, 2, 3)]
    assert_allclose(errors, [24.23, 19.25, 19.33], atol=0.005)


def test_the_ridge_of_chapter_6():
    """The book's glmnet stops early, which costs AtBat its last digit."""
    model = rg.ridge("Salary ~ .", rg.datasets.load("Hitters")).model(11497.57)
    assert_allclose(model.coef[:3], [407.356, 0.036957, 0.138181], rtol=1e-7, atol=6e-7)


def test_the_additive_models_of_chapter_7():
    wage = rg.datasets.load("Wage")
    high = rg.glm("I(wage > 250) ~ poly(age, 4)", wage, family="binomial")
    assert_allclose(high.coef, [-4.3012, 71.9642, -85.7729, 34.1626, -47.4008], atol=5e-5)
    with pytest.warns(rg.RegressWarning, match="separated"):
        fit = high.update(". ~ year + ns(age, 5) + education")
    assert (fit.fitted == 0).tolist() == (wage.education == "1. < HS Grad").tolist()


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_the_saved_outputs_show_the_values(path):
    assert_shows(json.loads(path.read_text(encoding="utf-8")), path.stem)


@pytest.mark.parametrize("name", marked(SHOWN, "02-advertising"))
def test_the_notebooks_run_and_show_the_values(name):
    pytest.importorskip("nbclient")
    from tools.notebooks import executed

    assert_shows(executed(NOTEBOOKS / f"{name}.ipynb"), name)
