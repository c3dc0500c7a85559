"""A table that leaves the notebook says what its numbers are."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg


@pytest.fixture
def cars(auto):
    return auto.assign(
        thrifty=np.where(auto.mpg > 25, "yes", "no"),
        count=auto.mpg.round(),
        start=auto.origin.map({2: 76, 3: 79}),
    )


@pytest.mark.parametrize("export", ["to_markdown", "to_html", "to_latex"])
@pytest.mark.parametrize(
    ("function", "response", "options", "words"),
    [
        (rg.glm, "thrifty", {"family": "binomial"}, "chance of yes, against no"),
        (rg.glm, "thrifty", {"family": "binomial", "link": "probit"}, "Link: probit"),
        (rg.glm, "thrifty", {"family": "binomial", "firth": True}, "signed root"),
        (rg.glm, "horsepower", {"family": "negative.binomial"}, "theta = "),
        (rg.multinom, "origin", {}, "each class, against 1"),
        (rg.polr, "origin", {"link": "probit"}, "Link: probit"),
        (rg.rq, "mpg", {"tau": 0.9}, "0.9 quantile"),
    ],
)
def test_an_exported_summary_names_its_model(cars, export, function, response, options, words):
    summary = function(f"{response} ~ weight", cars, **options).summary()
    assert words in getattr(summary, export)()


def test_rate_ratios_are_named_with_their_coverage(cars):
    fit = rg.glm("count ~ C(origin)", cars, family="poisson")
    table = fit.contrasts("origin", "control", exponentiate=True, level=0.9)
    assert "Rate ratios." in table.notes
    text = str(rg.compare(table, conf_int=True))
    assert "Estimates are rate ratios." in text
    assert "90% confidence intervals" in text
    assert "Coverage: 95% in (1); 90% in (2)." in str(rg.compare(fit, table, conf_int=True))


def test_logarithms_never_stand_beside_ratios(cars):
    fit = rg.lm("log10(mpg) ~ sunab(start, year) | origin + year", cars)
    logarithms, ratios = fit.treatment_effects(), fit.treatment_effects(exponentiate=True)
    shown = ["Estimate", "lwr", "upr"]
    assert_allclose(ratios[shown], 10 ** logarithms[shown])
    assert_allclose(ratios["Pr(>|t|)"], logarithms["Pr(>|t|)"])
    plain = rg.lm("log10(mpg) ~ weight", cars)
    with pytest.raises(rg.RegressError, match="logarithms of ratios"):
        rg.compare(plain, logarithms, exponentiate=True)
    assert "ratios of geometric means." in str(rg.compare(plain, ratios, exponentiate=True))


def test_a_path_exports_the_lambdas_that_it_chose(cars):
    validation = rg.lasso("mpg ~ weight + year + horsepower", cars).cross_validate(seed=1)
    lines = validation.to_markdown().splitlines()
    chosen = [float(line.split("|")[2]) for line in lines[2:4]]
    assert_allclose(chosen, [validation.lambda_min, validation.lambda_1se], rtol=1e-3)
    assert "10-fold cross-validation of the mean squared error." in lines


def test_figures_tell_their_models_apart(cars):
    pytest.importorskip("matplotlib")
    odds = rg.glm("thrifty ~ C(origin)", cars, family="binomial")
    axes = rg.plots.coefficients({"A": odds.update(link="log"), "B": odds}, exponentiate=True)
    assert "risk ratios in A; odds ratios in B" in caption(axes)
    gappy = cars.assign(weight=cars.weight.mask(cars.year == 70))
    axes = rg.plots.roc({"A": odds, "B": odds.update(". ~ . + weight")}, gappy)
    assert "B: chances of thrifty = yes, in 363 rows" in caption(axes)


def caption(axes):
    from matplotlib.text import Text

    return " ".join(" ".join(each.get_text() for each in axes.figure.findobj(Text)).split())
