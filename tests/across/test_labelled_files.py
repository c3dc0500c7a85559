"""What Stata and SPSS files bring: ordered labels, empty text, partly labelled numbers, float32."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.data.column import Column

R_DEFAULTS = ("contr.treatment", "contr.poly")
SIZES = {1: "small", 2: "medium", 3: "large"}


def through_stata(frame, **options):
    file = io.BytesIO()
    frame.to_stata(file, write_index=False, **options)
    file.seek(0)
    return pd.read_stata(file)


def partitioned(frame):
    return pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=3)


def reloaded(fit, tmp_path):
    fit.save(tmp_path / "fit.json")
    return rg.load(tmp_path / "fit.json")


def suffixes(term, data, **options):
    return [name.removeprefix(term) for name in rg.model_matrix(f"~ {term}", data, **options)][1:]


@pytest.fixture
def survey():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(60, 3)), columns=["x", "z", "y"])
    data = data.assign(size=[1, 2, 3] * 20, g=list("aabbc") * 12, id=np.arange(60) // 6)
    data["y"] += 2 * data["size"] + data.x
    data["z"] += data.x
    return through_stata(data, value_labels={"size": SIZES})


def test_labels_give_a_difference_in_differences():
    data = pd.DataFrame({"arm": [0, 0, 1, 1], "post": [0, 1, 0, 1], "y": [1, 2, 3, 8]})
    labels = {"arm": {0: "control", 1: "treated"}, "post": {0: "before", 1: "after"}}
    fit = rg.lm("y ~ arm * post", through_stata(data, value_labels=labels))
    assert fit.coef["armtreated:postafter"] == pytest.approx((8 - 3) - (2 - 1))


@pytest.mark.parametrize(
    ("term", "usual", "in_r"),
    [
        ("size", ["medium", "large"], [".L", ".Q"]),
        ("factor(size)", ["medium", "large"], [".L", ".Q"]),
        ("C(size, how.many = 1)", ["medium"], [".L"]),
        ("C(size, base = 2)", ["small", "large"], ["small", "large"]),
        ('relevel(size, "large")', ["small", "medium"], ["small", "medium"]),
        ('I(size > "small")', ["TRUE"], ["TRUE"]),
        ("ordered(size)", [".L", ".Q"], [".L", ".Q"]),
        ("factor(ordered(g))", [".L", ".Q"], [".L", ".Q"]),
        ("factor(g, ordered = TRUE)", [".L", ".Q"], [".L", ".Q"]),
        ("factor(ordered(g), ordered = FALSE)", ["b", "c"], ["b", "c"]),
        ("C(ordered(g), how.many = 1)", [".L"], [".L"]),
        ("cut(x, 2, ordered_result = TRUE)", [".L"], [".L"]),
    ],
)
def test_only_the_formula_or_a_pair_asks_for_polynomials(survey, term, usual, in_r):
    assert suffixes(term, survey) == usual
    assert suffixes(term, survey, contrasts=R_DEFAULTS) == in_r


FITS = {
    "lm": lambda d, c: rg.lm("y ~ size + g", d, contrasts=c),
    "glm": lambda d, c: rg.glm("exp(y / 9) ~ size + g", d, family="Gamma", contrasts=c),
    "ivreg": lambda d, c: rg.ivreg("y ~ x + size + g | z + size + g", d, contrasts=c),
    "lasso": lambda d, c: rg.lasso("y ~ size + g", d, contrasts=c).model(0.01),
    "absorbed": lambda d, c: rg.lm("y ~ size + g | id", d, contrasts=c),
    "update": lambda d, c: rg.lm("y ~ size + g", d).update(contrasts=c),
    "dask": lambda d, c: rg.lm("y ~ size + g", partitioned(d), contrasts=c),
}


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_pair_codes_every_factor(survey, fit):
    named = fit(survey, {"g": "contr.sum", "size": "contr.poly"})
    assert {"g1", "size.L"} <= {*named.coef.index}
    pd.testing.assert_series_equal(fit(survey, ("contr.sum", "contr.poly")).coef, named.coef)


def test_a_pair_codes_logicals_but_leaves_a_contrast_in_the_formula(survey):
    matrix = rg.model_matrix(
        "~ I(x > 0) + C(g, treatment) + ordered(g)", survey, contrasts=["contr.sum", "contr.SAS"]
    )
    assert list(matrix)[1::2] == ["I(x > 0)1", "C(g, treatment)c", "ordered(g)b"]


def test_a_pair_holds_for_new_terms(survey):
    fit = rg.lm("y ~ x", survey, contrasts=R_DEFAULTS)
    assert "size.L" in fit.update(". ~ . + size").coef
    assert "size.L" in rg.step(fit, scope="~ x + size").coef
    assert "sizelarge" in fit.update(". ~ . + size", contrasts={}).coef


def test_a_pair_in_scikit_learn(survey):
    clone = pytest.importorskip("sklearn.base").clone
    from regress.sklearn import FormulaTransformer

    transformer = clone(FormulaTransformer("~ size", contrasts=R_DEFAULTS)).fit(survey)
    assert list(transformer.get_feature_names_out())[-2:] == ["size.L", "size.Q"]


def test_an_ordered_arrow_dictionary_is_like_a_categorical(survey):
    table = pytest.importorskip("pyarrow").Table.from_pandas(survey)
    assert suffixes("size", table) == ["medium", "large"]
    assert suffixes("size", table, contrasts=R_DEFAULTS) == [".L", ".Q"]


@pytest.mark.parametrize("given", ["contr.sum", ("contr.sum",), ("contr.sum", 2), R_DEFAULTS * 2])
def test_a_pair_is_two_names(survey, given):
    with pytest.raises(rg.RegressError, match="pair of names"):
        rg.lm("y ~ size", survey, contrasts=given)


@pytest.mark.parametrize("pair", [None, R_DEFAULTS, ("contr.sum", "contr.helmert")])
def test_a_stored_model_keeps_its_coding_on_new_data(survey, tmp_path, pair):
    fit = rg.lm("y ~ size + g", survey, contrasts=pair)
    expected = rg.lm("y ~ size + g", survey[9:], contrasts=pair).coef
    for stored in (reloaded(fit, tmp_path), pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_series_equal(stored.update(data=survey[9:]).coef, expected)


@pytest.fixture(params=["", "  "])
def gaps(survey, request):
    """Missing text as a file stores it, in a column of three labels and in one of two."""
    answers = np.where(survey.z > 0, "yes", "no")
    lost = survey.index % 7 == 0
    return survey.assign(
        g=survey.g.mask(lost, request.param), b=np.where(lost, request.param, answers)
    )


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize(
    "formula",
    [
        "y ~ g", "y ~ C(g)", "y ~ i(g)", "y ~ interaction(g, size)", "y ~ paste(g, id, sep = '')",
        "y ~ I(g == 'a')", "y ~ is.na(g)", "y ~ x | g", "y ~ x | C(g):size", "I(g == 'a') ~ x",
    ],
)  # fmt: skip
def test_empty_text_is_refused(gaps, formula, dtype):
    with pytest.raises(rg.DataError, match="g has empty text"):
        rg.lm(formula, gaps.astype({"g": dtype}))


def test_empty_text_is_not_an_outcome(gaps):
    with pytest.raises(rg.DataError, match="b has empty text"):
        rg.glm("b ~ x", gaps[gaps.b != "no"], family="binomial")


def test_empty_text_in_other_frames(gaps):
    polars = pytest.importorskip("polars").DataFrame(gaps[["y", "g"]].to_dict("list"))
    for frame in (polars, partitioned(gaps)):
        with pytest.raises(rg.DataError, match="g has empty text"):
            rg.lm("y ~ g", frame)


@pytest.mark.parametrize("dtype", [object, "category"])
def test_the_cures_for_empty_text(survey, gaps, dtype):
    gaps, blank, lost = gaps.astype({"g": dtype}), gaps.g[0], survey.index % 7 == 0
    without = rg.lm("y ~ g", survey[~lost]).coef
    masked = gaps.assign(g=gaps.g.mask(lambda s: s.str.strip() == ""))
    assert_allclose(rg.lm("y ~ g", masked).coef, without)
    assert_allclose(rg.lm("y ~ g", gaps, subset=f"g != '{blank}'").coef, without)
    assert rg.lm("y ~ . - g - b", gaps).nobs == 60


def test_a_formula_may_provide_for_empty_text(gaps, tmp_path):
    means = gaps.groupby("g").y.transform("mean")
    quoting = rg.lm(f"y ~ ifelse(g == '{gaps.g[0]}', 'none', g)", gaps)
    own = rg.lm("y ~ named(g)", gaps, env={"named": lambda g: g.str.strip().replace("", "none")})
    for fit in (quoting, reloaded(quoting, tmp_path), own):
        assert_allclose(fit.predict(gaps), means)
    with pytest.raises(rg.DataError, match="empty text"):
        rg.lm("y ~ ifelse(C(g) == ' ', 'none', g)", gaps)


@pytest.mark.filterwarnings("ignore:.*undefined in 9 rows")
@pytest.mark.parametrize("formula", ["y ~ g", "y ~ I(g == 'a')", "y ~ x | g"])
def test_empty_text_in_new_data_is_missing(survey, gaps, formula, tmp_path):
    fit = rg.lm(formula, survey)
    for model in (fit, reloaded(fit, tmp_path)):
        assert_allclose(model.predict(gaps), fit.fitted.mask(survey.index % 7 == 0))


@pytest.fixture
def ages():
    data = pd.DataFrame({"age": np.tile(np.arange(61, 91), 3), "agree": [1, 2, 3] * 30})
    labels = {"age": {90: "90 or older"}, "agree": {1: "never", 3: "always"}}
    return through_stata(data.assign(y=np.sin(data.index)), value_labels=labels)


@pytest.mark.parametrize("term", ["age", "as.numeric(age)", "log(age)"])
def test_a_partly_labelled_number_is_refused(ages, term):
    with pytest.raises(rg.DataError, match="90 or older"):
        rg.lm(f"y ~ {term}", ages)


def test_a_number_whose_labels_no_row_has_is_refused(survey):
    hours = survey[["y"]].assign(hours=np.arange(60) % 20)
    from_stata = through_stata(hours, value_labels={"hours": {99: "refused"}})
    from_spss = hours.assign(hours=(hours.hours / 2).astype("category"))
    for data in (from_stata, from_spss):
        with pytest.raises(rg.DataError, match="hours holds numbers as categories"):
            rg.lm("y ~ hours", data)
    assert len(suffixes("hours", hours.astype({"hours": "category"}))) == 19
    assert suffixes("hours", from_stata, contrasts=R_DEFAULTS)[0] == ".L"


def test_a_partly_labelled_number_may_be_meant_as_a_factor(ages):
    assert len(suffixes("C(age)", ages)) == len(suffixes("factor(age)", ages)) == 29
    assert suffixes("agree", ages) == ["2", "always"]
    assert rg.model_matrix("~ 0 + as.numeric(agree)", ages).iloc[:3, 0].tolist() == [1, 2, 3]


DOSES = pd.DataFrame({"dose": np.float32([0.1, 0.2, 0.3] * 2), "y": [1, 2, 4, 3, 4, 6]})


@pytest.mark.parametrize("dtype", ["float32", "Float32", "category", "float16"])
def test_float32_levels_are_their_decimals(dtype):
    data = DOSES.astype({"dose": dtype})
    assert suffixes("C(dose)", data) == ["0.2", "0.3"]
    for term in ("i(dose, ref = 0.2)", "relevel(dose, '0.2')", "factor(dose, c(0.2, 0.1, 0.3))"):
        assert rg.lm(f"y ~ {term}", data).coef.iloc[0] == pytest.approx(3)
    means = rg.lm("y ~ C(dose)", data).means("dose", at={"dose": [0.2, 0.3]})
    assert_allclose(means["Estimate"], [3, 5])


@pytest.mark.parametrize("formula", ["y ~ C(dose)", "y ~ 1 | dose", "y ~ cut(dose, 0:3 / 10)"])
def test_float32_levels_match_doubles_in_new_data(formula, tmp_path):
    doubles = DOSES.assign(dose=[0.1, 0.2, 0.3] * 2)
    for old, new in ((DOSES, doubles), (doubles, DOSES)):
        assert_allclose(reloaded(rg.lm(formula, old), tmp_path).predict(new), [2, 3, 5] * 2)


def test_a_level_that_was_widened_from_float32_still_matches():
    widened = DOSES.astype(float)
    for old, new in ((DOSES, widened), (widened, DOSES)):
        assert_allclose(rg.lm("y ~ C(dose)", old).predict(new), [2, 3, 5] * 2)


def test_text_that_is_an_equal_number_is_another_level():
    fit = rg.lm("y ~ C(version)", {"version": ["1.1", "1.2"] * 2, "y": [1, 2, 3, 5]})
    with pytest.raises(rg.DataError, match="new level"):
        fit.predict({"version": ["1.10"]})


@pytest.mark.parametrize("dtype", [object, "category"])
def test_empty_text_is_not_a_cluster(gaps, dtype):
    gaps = gaps.astype({"g": dtype})
    with pytest.raises(rg.DataError, match="the cluster g has empty text"):
        rg.lm("y ~ x", gaps, vcov=rg.cluster("g"))
    with pytest.raises(rg.DataError, match="the cluster has empty text"):
        rg.lm("y ~ x", gaps).vcov(rg.cluster(gaps.g))


def test_every_printout_names_the_success(survey):
    data = survey[["x", "y"]].assign(owns=np.where(survey.z > 0, 1, 2))
    data = through_stata(data, value_labels={"owns": {1: "Yes", 2: "No"}})
    fit = rg.glm("owns ~ x", data, family="binomial")
    path = rg.lasso("owns ~ x + y", data, family="binomial")
    assert fit.coef["x"] < 0
    for result in (fit, fit.summary(), path, path.model(0.01), path.cross_validate(seed=1)):
        assert "the chance of No, against Yes." in str(result)


def test_none_removes_a_pair(survey):
    fit = rg.lm("y ~ size", survey, contrasts=R_DEFAULTS)
    assert "sizelarge" in fit.update(contrasts=None).coef


def test_a_labelled_factor_is_not_compared_with_its_code(small):
    data = small.assign(h=pd.Categorical(small.h), k=pd.Categorical(small.w % 2))
    with pytest.raises(rg.RegressError, match="labels 'u', 'v', and not their codes"):
        rg.lm("y ~ I(h == 1)", data)
    assert rg.lm("y ~ I(k == 1)", data).rank == 2


def test_months_with_years_of_two_digits_are_codes():
    data = pd.DataFrame({"t": [*range(1901, 1913), *range(2001, 2007)]}).assign(
        x=lambda d: d.index**2
    )
    with pytest.raises(rg.RegressError, match="step"):
        rg.lm("t ~ lag(x, time = t)", data)
    assert rg.lm('t ~ lag(x, time = t, step = "consecutive")', data).nobs == 17


def test_cells_of_a_float32_match_their_long_labels():
    cells = Column("factor", np.array([1, 0]), ["0.1.u", "0.3.v"])
    assert cells.recoded(["0.300000011920929.v", "0.100000001490116.u"]).tolist() == [0, 1]
