"""A model of classes reads and returns them as the data hold them."""

import numpy as np
import pandas as pd
import pytest

import regress as rg
from tests.simulate import held_as

X = np.linspace(0, 1, 90)
CODES = np.digitize(X + np.sin(np.arange(90)) / 3, [0.33, 0.67])
LABELS = ["low", "middle", "high"]
RESPONSES = {
    "integers": CODES * 5 - 3,
    "fractions": CODES + 0.1,
    "nullable": pd.array(CODES, "Int64"),
    "logical": CODES > 0,
    "unordered": pd.Categorical.from_codes(CODES, LABELS),
    "ordered": pd.Categorical.from_codes(CODES, LABELS, ordered=True),
    "digits": pd.Categorical.from_codes(CODES, ["1", "2", "3"]),
    "integer categories": pd.Categorical.from_codes(CODES, [10, 2, 5], ordered=True),
    "double categories": pd.Categorical.from_codes(CODES, [1.0, 2.0, 3.0]),
    "logical categories": pd.Categorical(CODES > 0),
}


@pytest.mark.parametrize("function", [rg.multinom, rg.polr])
@pytest.mark.parametrize("kind", RESPONSES)
def test_predicted_classes_compare_with_the_response(function, kind):
    data = pd.DataFrame({"x": X, "y": RESPONSES[kind]})
    fit = function("y ~ x", data)
    wrong = fit.predict(type="class") != data.y
    assert wrong.mean() == pytest.approx(fit.score().error_rate.item())


@pytest.mark.parametrize("where", ["memory", "dask"])
def test_a_saved_model_keeps_numeric_categories(where, tmp_path):
    data = pd.DataFrame({"x": X, "y": RESPONSES["integer categories"]})
    rg.multinom("y ~ x", held_as(where, data)).save(tmp_path / "model.json")
    assert rg.load(tmp_path / "model.json").predict(data, type="class").dtype == data.y.dtype


def test_a_categorical_of_polars_has_no_order_but_an_enum_has():
    pl = pytest.importorskip("polars")
    data = pl.DataFrame({"x": X, "y": [LABELS[code] for code in CODES]})
    with pytest.raises(rg.RegressError, match="no order"):
        rg.polr("y ~ x", data.cast({"y": pl.Categorical}))
    assert rg.polr("y ~ x", data.cast({"y": pl.Enum(LABELS)})).classes == LABELS


def test_a_classifier_names_its_coefficients_by_class():
    sklearn = pytest.importorskip("regress.sklearn")
    fit = sklearn.FormulaClassifier("~ x").fit(pd.DataFrame({"x": X}), CODES + 1).model_
    pd.testing.assert_series_equal(fit.coef, rg.multinom("y ~ x", {"x": X, "y": CODES + 1}).coef)


def test_a_binomial_response_of_several_numbers_points_to_other_models():
    with pytest.raises(rg.RegressError, match=r"multinom.*polr"):
        rg.glm("y ~ x", {"x": X, "y": CODES}, family="binomial")


def test_chances_that_are_both_zero_in_the_limit_have_no_test():
    data = {"g": list("aaaabbbbcccccc"), "y": list("uvuvuvvuuvwuvw")}
    with pytest.warns(rg.RegressWarning, match="separated"):
        fit = rg.multinom("y ~ g", data)
    row = fit.pairwise("g").loc[("b-a", "w")]
    assert row["diff"] == 0
    assert np.isnan(row["p adj"])
