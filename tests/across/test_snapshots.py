"""After its data are edited, a model gives the same answer or says that they changed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

CALLS = [
    "fit.residuals", "fit.hatvalues()", "fit.vcov('HC1')", "fit.vcov(rg.cluster('k'))",
    "fit.update('. ~ . + z').coef", "fit.add1('z').table", "fit.augment()[['x', 'z', 'fitted']]",
    "fit.slopes('x')", "fit.predict(interval='confidence')", "fit.model_matrix()",
    "fit.cross_validate(folds='k').mse", "fit.without([0]).coef",
]  # fmt: skip


def answers(fit):
    for call in CALLS:
        try:
            yield np.asarray(eval(call, {"fit": fit, "rg": rg}), float)
        except rg.DataError as error:
            yield str(error)


def held_by(holder, arrays):
    """Return data that share `arrays`, and a way to edit one of their columns."""
    if holder == "pandas":
        data = pd.DataFrame(arrays)

        def edit(name):
            data.loc[:40, name] = data[name][:41].to_numpy()[::-1]

        return data, edit

    def edit(name):
        arrays[name][:41] = arrays[name][:41][::-1].copy()

    if holder == "dict":
        return arrays, edit
    module = pytest.importorskip(holder)
    return (module.DataFrame if holder == "polars" else module.table)(arrays), edit


@pytest.mark.parametrize("name", ["x", "y", "w", "k", "z"])
@pytest.mark.parametrize("rows", [300, 200_000])
@pytest.mark.parametrize("holder", ["pandas", "dict", "polars", "pyarrow"])
def test_an_edit_never_changes_an_answer(holder, rows, name):
    original = mixed(rows)[["x", "y", "w", "k", "z"]]
    data, edit = held_by(
        holder, {key: values.to_numpy(copy=True) for key, values in original.items()}
    )
    fit, expected = (rg.lm("y ~ x + I(x^2)", each, weights="w") for each in (data, original))
    edit(name)
    for found, wanted in zip(answers(fit), answers(expected), strict=True):
        if isinstance(found, str):
            assert rows > 300
            assert f"the data changed after the fit, in column {name!r}" in found
        else:
            assert_allclose(found, wanted, rtol=1e-9)


@pytest.mark.parametrize("dtype", ["category", object, "Int64", "datetime64[ns, UTC]"])
def test_an_edit_of_any_kind_of_column_never_changes_an_answer(dtype):
    data = mixed(300_000)[["y", "x", "k"]].astype({"k": dtype})
    fit, expected = (rg.lm("y ~ x", each) for each in (data, data.copy()))
    data.loc[:9000, "k"] = data.k[0]
    try:
        found = fit.vcov(rg.cluster("k"))
    except rg.DataError as error:
        assert "the data changed after the fit, in column 'k'" in str(error)  # noqa: PT017
    else:
        assert_allclose(found, expected.vcov(rg.cluster("k")))


def test_vectors_and_constants_are_copied(small):
    weights, rows, groups, knots = (
        small.w.to_numpy(float, copy=True),
        np.arange(10),
        small.w.copy(),
        [4, 8],
    )
    fit = rg.lm(
        "y ~ bs(x, knots = k, degree = 1)",
        small,
        weights=weights,
        subset=rows,
        vcov=rg.cluster(groups),
        env={"k": knots},
    )
    before = str(fit.update().summary())
    weights[:3], rows[:3], groups[:3], knots[0] = 9, 5, 7, 2
    assert str(fit.update().summary()) == before


def test_editing_a_result_leaves_the_model_alone(small):
    fit = rg.lm("y ~ x + g", small, vcov="HC1")
    calls = [
        lambda: fit.coef,
        lambda: fit.residuals,
        fit.vcov,
        fit.hatvalues,
        fit.model_matrix,
        lambda: fit.augment()[["x", "hat"]],
    ]
    for call in calls:
        result, before = call(), call().copy(deep=True)
        result.iloc[:] = 0
        assert call().equals(before)


def test_a_spec_is_frozen(small):
    spec = rg.lm("y ~ poly(x, 2) + g", small, contrasts={"g": "contr.sum"})._fit.spec
    state = spec.bindings.state
    for mapping in (
        spec.variables,
        spec.terms.variables,
        spec.request.contrasts,
        state,
        *(learned for learned in state.values() if not isinstance(learned, bool)),
    ):
        with pytest.raises(TypeError, match="frozen"):
            mapping["new"] = 1


class TestDask:
    @pytest.fixture
    def dd(self):
        return pytest.importorskip("dask.dataframe")

    @pytest.mark.parametrize(
        "change",
        [{"y": lambda d: d.y * 9}, {"x": lambda d: d.x.to_numpy()[::-1]}, {"k": lambda d: d.k % 3}],
    )
    def test_rewritten_files_are_noticed(self, dd, tmp_path, change):
        data = mixed()[["y", "x", "k"]]
        dd.from_pandas(data, npartitions=2).to_parquet(tmp_path)
        fit = rg.lm("y ~ x + C(k)", dd.read_parquet(tmp_path))
        dd.from_pandas(data.assign(**change), npartitions=2).to_parquet(tmp_path)
        for call in (lambda: fit.vcov("HC1"), fit.residuals.compute, fit.update):
            with pytest.raises(rg.DataError, match="the data changed"):
                call()

    @pytest.mark.parametrize(
        ("formula", "options"),
        [
            ("y ~ x", {"weights": lambda d: d.w[d.index < 200]}),
            ("y ~ x", {"weights": lambda d: d.w - 2}),
            ("y ~ log(x - x)", {}),
            ("y ~ x + x:z", {}),
            ("y ~ x + text", {}),
            ("y ~ x + g", {"subset": lambda d: d.g == "a"}),
            ("y ~ x", {"subset": lambda d: d.w}),
            ("y ~ gap", {"na_action": lambda d: "fail"}),
        ],
    )
    def test_dask_makes_the_checks_that_memory_makes(self, dd, formula, options):
        data = mixed().assign(text=lambda d: d.x.astype(str), gap=lambda d: d.x.mask(d.k == 1))
        kinds = []
        for each in (data, dd.from_pandas(data, npartitions=4)):
            given = {name: make(data) for name, make in options.items()}
            if each is not data:
                given = {
                    k: v if isinstance(v, str) else dd.from_pandas(v, npartitions=3)
                    for k, v in given.items()
                }
            with pytest.raises(rg.RegressError) as caught:
                rg.lm(formula, each, **given)
            kinds.append((caught.type, str(caught.value)[:20]))
        assert kinds[0] == kinds[1]
