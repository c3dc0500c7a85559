"""Small inputs on which other tools go silently wrong. The values are R's."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

WEEKS = pd.Series(pd.date_range("2024-01-01", periods=12, freq="7D"))

# Each way in gives the least-squares fit of all the terms.
ENTRIES = {
    "lm": rg.lm,
    "ivreg": lambda formula, data, **options: rg.ivreg(f"{formula} | .", data, **options),
    "subsets": lambda formula, data, **options: (
        path := rg.subsets(formula, data, **options)
    ).model(path.table.index[-1]),
    "step": lambda formula, data, **options: rg.step(
        rg.lm(f"{formula.split('~')[0]} ~ 1", data, **options), keep=formula.split("~")[1]
    ),
}
pytestmark = pytest.mark.filterwarnings("ignore:the new terms are missing")


@pytest.fixture(params=ENTRIES)
def enter(request):
    return ENTRIES[request.param]


def with_gaps(data, **positions):
    return data.assign(
        **{name: data[name].mask(data.index == at) for name, at in positions.items()}
    )


def via_csv(data, header="", **options):
    return pd.read_csv(io.StringIO(header + data.to_csv(index=False, **options)))


@pytest.mark.parametrize(
    ("formula", "change", "expected"),
    [
        ("y ~ x + I(x^2)", lambda d: d, {0: 3.125, 1: 0.5398851149, 2: 0.0958291708}),
        ("y ~ x + I(x**2)", lambda d: d.assign(x=(10 * d.x).astype("int8")), {2: 9.58291708e-4}),
        ("y ~ I((x > 4) + (h == 'v'))", lambda d: d, {1: 4.50652174}),
        ("I(y > 10) ~ x", lambda d: d, {0: -0.272727273, 1: 0.118881119}),
        ("y ~ x + g", lambda d: with_gaps(d.convert_dtypes(), x=2, g=4), {1: 1.655714286}),
        ("y ~ w", lambda d: d.astype({"w": object}), {1: 0.927966102}),
        ("y ~ t", lambda d: d.assign(t=WEEKS), {1: 0.255094905}),
        (
            "y ~ t",
            lambda d: d.assign(t=WEEKS.dt.as_unit("s").dt.tz_localize("Asia/Tokyo")),
            {1: 0.255094905},
        ),
        ("y ~ x", lambda d: d.reindex(range(14)), {0: 0.218181818, 1: 1.785664336}),
        ("y ~ C + C(g)", lambda d: d.rename(columns={"z": "C"}), {1: 1.881491}),
    ],
)
def test_the_coefficients_are_right(small, enter, formula, change, expected):
    assert_allclose(
        enter(formula, change(small)).coef.iloc[list(expected)], list(expected.values()), rtol=3e-7
    )


@pytest.mark.parametrize(
    ("formula", "new", "expected"),
    [
        ("y ~ x", pd.DataFrame({"x": [2, np.nan, 8]}, [0, 0, 1]), [3.78951049, np.nan, 14.5034965]),
        (
            "y ~ x + g",
            pd.DataFrame({"x": 5, "g": pd.Categorical(["c", "a"], list("cba"))}),
            [10.40555556, 7.62111111],
        ),
        ("y ~ I(x - mean(x))", pd.DataFrame({"x": [2, 4]}), [3.78951049, 7.36083916]),
        ("y ~ I(scale(x)^2)", pd.DataFrame({"x": [2, 4]}), [12.6235764, 11.281968]),
        ("y ~ cut(x, 3)", pd.DataFrame({"x": [2, 12]}), [5.0, 19.375]),
    ],
)
def test_the_predictions_are_right(small, enter, formula, new, expected):
    predicted = enter(formula, small).predict(new)
    assert_allclose(predicted, expected)
    assert predicted.index.equals(new.index)


def test_constants_are_captured(small, enter):
    env = {"k": 2, "knots": [4, 8]}
    fit = enter("y ~ I(x^k) + ns(z, knots = knots)", small, env=env)
    env["k"], env["knots"][0] = 3, 5
    assert_allclose(fit.predict(small.assign(k=7)), fit.fitted)


def test_a_series_aligns_by_index(small, enter):
    assert_allclose(enter("y ~ x", small[::-1], weights=small.w).coef, [-0.481474324, 1.799033683])


def test_clusters_follow_dropped_rows(small, enter):
    fit = enter("y ~ x", with_gaps(small, x=2))
    for groups in ("g", small.g[::-1], small.g.to_numpy()):
        assert fit.tidy(vcov=rg.cluster(groups)).std_error[1] == pytest.approx(0.203457587)


@pytest.mark.parametrize(
    "holder", [pd.DataFrame, lambda data: {name: np.array(data[name]) for name in data}]
)
def test_a_fit_is_a_snapshot(small, holder):
    data, weights = holder(small.copy()), small.w.to_numpy(float, copy=True)
    fit, expected = (rg.lm("y ~ x + z + g", each, weights=weights) for each in (data, small))
    expected = expected.augment()
    for name in ("x", "z"):
        (data.loc if isinstance(data, pd.DataFrame) else data[name])[
            (0, name) if isinstance(data, pd.DataFrame) else 0
        ] = 99
    weights[:] = 1
    for result in (fit.coef, fit.residuals, fit.hatvalues(), fit.fitted):
        result.iloc[:] = 0
    assert fit.augment().equals(expected)
    assert fit.coef.all()


def test_type_3_ignores_the_coding(small):
    for contrast in ("contr.treatment", "contr.SAS", "contr.helmert"):
        table = rg.lm("y ~ g * h", small, contrasts={"h": contrast}).anova(type=3).table
        assert table.loc["g", "Sum Sq"] == pytest.approx(92.9108333)


def test_selection_keeps_one_sample(small):
    small.loc[10:, "z"] = np.nan
    chosen = rg.step(rg.lm("y ~ x + z + g + h", small))
    assert (chosen.formula, chosen.nobs) == ("y ~ x + g", 10)


def test_a_stored_model_stands_alone(small, tmp_path):
    fit = rg.lm("y ~ np.log(x) + g", small)
    fit.save(tmp_path / "m.json")
    pd.to_pickle(fit, tmp_path / "m.pickle")
    code = """import pickle, sys, regress
pickled = pickle.load(open(sys.argv[1] + "/m.pickle", "rb"))
for fit in regress.load(sys.argv[1] + "/m.json"), pickled:
    print(fit.predict({"x": [5], "g": ["b"]})[0])"""
    printed = subprocess.run(
        [sys.executable, "-c", code, tmp_path], capture_output=True, check=True
    ).stdout
    assert_allclose(list(map(float, printed.split())), [11.7015156] * 2)


def as_text(pattern):
    return lambda data: data.assign(z=[pattern(z) for z in data.z])


NUMBERS_AS_TEXT = r"(?s)z holds numbers as text, such as '.*pd\.to_numeric.*C\(z\)"
DATES_AS_TEXT = r"(?s)z holds dates as text, such as '.*pd\.to_datetime.*C\(z\)"


@pytest.mark.parametrize(
    ("formula", "change", "message"),
    [
        ("y ~ x + x^2", lambda d: d, r"I\(x\^2\)"),
        ("y ~ X", lambda d: d, "Did you mean 'x'"),
        ("y ~ x", lambda d: d.rename(columns={"x": "x "}), "Did you mean 'x '"),
        ("y ~ x", lambda d: via_csv(d, sep=";"), "'y;x;z;g;h;w'.* sep=';'"),
        ("y ~ x", lambda d: via_csv(d, header="Sales,,,,,\n"), "'Sales', 'Unnamed: 1'.* skiprows"),
        ("y ~ z", as_text(lambda z: "?" if z == 3 else str(z)), r"and also '\?'"),
        ("y ~ z", as_text(lambda z: str(z).replace(".", ",")), NUMBERS_AS_TEXT),
        ("y ~ z", as_text(lambda z: f"{1234 * z:,.0f}"), NUMBERS_AS_TEXT),
        ("y ~ z", as_text("{}%".format), NUMBERS_AS_TEXT),
        ("y ~ z", as_text("${}".format), NUMBERS_AS_TEXT),
        ("y ~ z", as_text("{} €".format), NUMBERS_AS_TEXT),
        *(
            ("y ~ z", lambda d, f=f: d.assign(z=WEEKS.dt.strftime(f)), DATES_AS_TEXT)
            for f in ("%F", "%d/%m/%Y %R", "%b %d, %Y", "%d.%m.%y")
        ),
        ("y ~ log(z)", as_text(str), r"log\(z\).*pd\.to_numeric"),
        ("z ~ x", as_text(lambda z: "?" if z == 3 else str(z)), r"'\?'.*pd\.to_numeric"),
        ("y ~ g", lambda d: d.assign(g=["a ", "b", "c", "A", *d.g[4:]]), r"'a ', 'A', 'a'.*C\(g\)"),
        ("y ~ I(g == 'a')", lambda d: d.assign(g=["a ", *d.g[1:]]), "spaces or case.*'a '"),
        ("y ~ g", lambda d: d.assign(g=[" ", *d.g[1:]]), "missing value"),
        ("log(y) ~ x", lambda d: d.assign(y=[0, *d.y[1:]]), r"log\(y\) is infinite in row 0"),
        ("y ~ h", lambda d: d[d.h == "u"], "factor h has only the level 'u'"),
        (
            "y ~ x + z",
            lambda d: with_gaps(d, x=1).assign(z=np.nan),
            "no complete rows.*'z' in 12, 'x' in 1",
        ),
        ("y ~ x", lambda d: d.rename(columns={"z": "x"}), "several columns named 'x'"),
    ],
)
def test_the_error_names_the_cause_and_the_cure(small, enter, formula, change, message):
    with pytest.raises(rg.RegressError, match=message):
        enter(formula, change(small))


def test_c_or_a_categorical_takes_text_as_it_stands(small):
    data = small.assign(g=["a ", "b", "c", "A", *small.g[4:]], k=(small.x % 3).astype(str))
    assert rg.lm("y ~ C(g)", data).rank == rg.lm("y ~ g", data.astype({"g": "category"})).rank == 5
    assert rg.lm("y ~ k", data).rank == 3


def test_a_negative_weight_names_its_row(small, enter):
    with pytest.raises(rg.DataError, match="negative in row 3"):
        enter("y ~ x", small, weights=small.w.where(small.index != 3, -1))


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"z": [1], "g": ["d"]}, "g has the new level 'd'.*'a', 'b', 'c'"),
        ({"g": ["a"]}, "no column named 'z'"),
        ({"z": ["1"], "g": ["a"]}, "column 'z' holds text"),
        ({"z": WEEKS[:1], "g": ["a"]}, "column 'z' holds dates"),
    ],
)
def test_new_data_must_be_like_the_old(small, enter, new, message):
    with pytest.raises(rg.DataError, match=message):
        enter("y ~ z + g", small, env={"z": 1.0}).predict(new)


@pytest.mark.parametrize(
    "function",
    [
        lambda v: (v - v.mean()) / v.std(),
        lambda v: v - v.min(),
        lambda v: v.rank(),
        lambda v: v.cumsum(),
        lambda v: v.clip(upper=v.quantile(0.95)),
        lambda v: pd.qcut(v, 3, labels=False),
    ],
)
def test_a_function_of_other_rows_cannot_predict(small, enter, function):
    fit = enter("y ~ mine(x)", small, env={"mine": function})
    with pytest.raises(rg.DataError, match=r"mine\(x\).*scale\(\)"):
        fit.predict(small[:3])


def test_anova_refuses_other_rows_and_models_that_are_not_nested(small):
    for first, second in ((small, small[1:]), (small[1:], small[:-1])):
        with pytest.raises(rg.DataError, match=r"different rows.*Refit"):
            rg.anova(rg.lm("y ~ x", first), rg.lm("y ~ x + z", second))
    with pytest.raises(rg.RegressError, match=r"not nested.*Refit"):
        rg.anova(rg.lm("y ~ x", small), rg.lm("y ~ z + g", small))


@pytest.mark.parametrize(
    ("clusters", "message"),
    [
        (lambda d: d.g.mask(d.index == 4), "missing in row 4"),
        (lambda d: ["A", *d.g[1:]], "spaces or case"),
        (lambda d: [1] * 12, "one cluster"),
        (lambda d: [1, 2], "2 values"),
        (lambda d: "G", "Did you mean 'g'"),
    ],
)
def test_bad_clusters_are_explained(small, clusters, message):
    with pytest.raises(rg.DataError, match=message):
        rg.lm("y ~ x", small).vcov(rg.cluster(clusters(small)))
