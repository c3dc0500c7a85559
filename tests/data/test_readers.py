"""Every dtype, index and kind of frame gives the same fit."""

import io
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import assert_same_fit

DAY = pd.Timestamp(0)


def arrow(name, *args):
    pa = pytest.importorskip("pyarrow")
    return pd.ArrowDtype(getattr(pa, name)(*args))


def days(x):
    return pd.to_timedelta(x, unit="D")


NUMBERS = {
    **{
        name: lambda x, name=name: x.astype(name)
        for name in (
            "Int8",
            "UInt64",
            "Float32",
            "float16",
            "float32",
            "longdouble",
            "object",
            "Sparse[float]",
        )
    },
    "Decimal": lambda x: x.map(lambda v: None if v != v else Decimal(v)),
    "object with NA": lambda x: x.astype("Int64").astype(object),
    "timedelta": days,
    "timedelta objects": lambda x: days(x).astype(object),
    "datetime": lambda x: DAY + days(x),
    "zoned": lambda x: (DAY + days(x)).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    "date": lambda x: (DAY + days(x)).dt.date,
    "period": lambda x: (DAY + days(x)).dt.to_period("D"),
    "arrow int": lambda x: x.astype(arrow("uint8")),
    "arrow decimal": lambda x: x.astype(arrow("float64")).astype(arrow("decimal128", 9, 2)),
    "arrow date": lambda x: (DAY + days(x)).astype(arrow("timestamp", "s")).astype(arrow("date32")),
    "arrow timestamp": lambda x: (DAY + days(x)).astype(arrow("timestamp", "ms")),
    "arrow duration": lambda x: days(x).astype(arrow("duration", "s")),
}
LABELS = {
    **{name: lambda g, name=name: g.astype(name) for name in ("object", "string", "category")},
    "bytes": lambda g: g.str.encode("utf-8"),
    "sparse": lambda g: g.astype(pd.SparseDtype(object)),
    "arrow": lambda g: g.astype(arrow("string")),
    "arrow dictionary": lambda g: g.astype(arrow("string")).astype(
        arrow("dictionary", "int8", "string")
    ),
}


@pytest.mark.parametrize("gap", [False, True])
@pytest.mark.parametrize("dtype", NUMBERS)
def test_numbers_of_any_dtype(small, dtype, gap):
    small["x"] = small.x.astype(float).mask((small.index == 2) & gap)
    data, expected = (
        small.assign(x=NUMBERS[dtype](small.x)),
        rg.lm("y ~ x * z + I(x^3)", small, weights="w"),
    )
    fit = rg.lm("y ~ x * z + I(x^3)", data, weights="w")
    assert_same_fit(fit, expected)
    assert_allclose(fit.predict(data), expected.predict(small))


@pytest.mark.parametrize("dtype", LABELS)
def test_labels_of_any_dtype(small, dtype):
    small.loc[4, "g"] = None
    assert_same_fit(rg.lm("y ~ g", small.assign(g=LABELS[dtype](small.g))), rg.lm("y ~ g", small))


@pytest.mark.parametrize("dtype", ["boolean", "object", "category"])
def test_logicals_with_gaps(small, dtype):
    small["b"] = (small.h == "v").astype("boolean").mask(small.index == 0).astype(dtype)
    coef = rg.lm("y ~ b", small).coef
    assert coef["bTRUE"] == pytest.approx(rg.lm("y ~ h", small[1:]).coef["hv"])


def test_unsigned_integers_do_not_wrap(small):
    assert_same_fit(
        rg.lm(
            "y ~ I(w - x) + w * x", small.astype({"x": "uint8", "w": "uint8"}).eval("x = x * 20")
        ),
        rg.lm("y ~ I(w - x) + w * x", small.eval("x = x * 20")),
    )


def test_long_identifiers_stay_apart(small):
    small["id"] = 2**60 + small.x % 3
    assert rg.lm("y ~ C(id)", small).rank == 3
    with pytest.raises(rg.RegressError, match="too large"):
        rg.lm("y ~ C(id)", small.astype({"id": float}))


def test_dates_compare_with_iso_text(small):
    small["t"] = pd.date_range("2024-01-01", periods=12)
    assert rg.lm("y ~ x", small, subset="t >= '2024-01-05'").nobs == 8
    with pytest.raises(rg.FormulaError, match="not a date"):
        rg.lm("y ~ x", small, subset="t >= '01/05/2024'")


@pytest.mark.parametrize("values", [[1j] * 12, [[1]] * 12, [{}] * 12])
def test_what_is_no_variable_is_refused(small, values):
    with pytest.raises(rg.DataError, match="column 'x' cannot be used"):
        rg.lm("y ~ x", small.assign(x=values))


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(list("abcdefghijkl")),
        pd.Index([1, 1, 2] * 4),
        pd.Index([np.nan, *range(11)]),
        pd.date_range("2024", periods=12),
        pd.period_range("2024-01", periods=12, freq="M"),
        pd.interval_range(0, 12),
        pd.CategoricalIndex(list("xyz") * 4),
        pd.MultiIndex.from_product([range(3), list("abcd")]),
    ],
    ids=lambda index: type(index).__name__,
)
def test_results_are_on_any_index(small, index):
    small.loc[2, "x"] = np.nan
    data = small.set_axis(index)
    fit = rg.lm("y ~ x", data, weights=data.w, subset=data.z > 0, na_action="exclude")
    expected = rg.lm("y ~ x", small, weights="w", na_action="exclude")
    assert fit.rstudent().equals(expected.rstudent().set_axis(index))
    assert fit.augment().index.equals(index)
    assert fit.without(fit.outlier_test().index).nobs < fit.nobs


@pytest.mark.parametrize("names", [[0, 1], [1.5, True], [("a", "y"), ("a", "x")], [DAY, None]])
def test_column_names_need_not_be_strings(small, names):
    data = small[["y", "x"]].set_axis(pd.Index(names, dtype=object), axis=1)
    fit = rg.lm(f"`{names[0]}` ~ .", data)
    assert_allclose(fit.predict(data), rg.lm("y ~ x", small).fitted)


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_other_frames(small, library):
    module = pytest.importorskip(library)
    data = small.assign(
        x=small.x.astype("Int32").mask(small.index == 2),
        g=small.g.mask(small.index == 5),
        t=DAY + days(small.z),
        b=small.w > 1,
        c=small.h.astype("category"),
    )
    columns = {
        name: [None if pd.isna(v) else v for v in values]
        for name, values in data.to_dict("list").items()
    }
    columns["t"] = [moment.to_pydatetime() for moment in data.t]
    frame = (
        module.DataFrame(columns, schema_overrides={"c": module.Categorical})
        if library == "polars"
        else module.Table.from_pandas(data)
    )
    fit, expected = (rg.lm("y ~ x + g + t + b + c", each, weights="w") for each in (frame, data))
    assert_same_fit(fit, expected)
    assert_allclose(fit.predict(frame), expected.predict(data))


def test_an_enum_keeps_its_order_and_unused_columns_are_not_read(small):
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame(small.to_dict("list")).with_columns(
        pl.col("g").cast(pl.Enum(list("cdab"))), unreadable=[[1]] * 12
    )
    assert rg.lm("y ~ g", frame).coef.index.tolist() == ["(Intercept)", "ga", "gb"]
    with pytest.raises(rg.DataError, match="collect"):
        rg.lm("y ~ g", frame.lazy())


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace("\n", "\n\n"), None),
        (lambda text: text + ",,,,,\n,,,,,\n", None),
        (lambda text: "\ufeff" + text.replace("\n", "\r\n"), None),
        (lambda text: text.replace(",", "\t"), r"sep='\\t'"),
        (lambda text: text.replace(",", ";").replace(".", ","), "sep=';'"),
        (lambda text: "Sales by week\n" + text, "skiprows"),
        (lambda text: text.replace(",", ", "), "Did you mean ' x'"),
        (lambda text: text.upper(), "Did you mean 'Y'"),
        (lambda text: text.replace(",b,", ",B,", 1), "spaces or case"),
        (lambda text: text.replace(",b,", ",b.,", 1), r"final dot.*'b\.'"),
        (lambda text: text.replace(",b,", ",\uff42,", 1), "form of a letter.*NFKC"),
        (lambda text: text.replace("\n", "\n,kg,,,,\n", 1), "and also 'kg'"),
        (lambda text: text + text, "pd.to_numeric"),
    ],
)
def test_a_file_as_saved_gives_the_clean_fit_or_the_cause(small, edit, message):
    data = pd.read_csv(io.BytesIO(edit(small.to_csv(index=False, lineterminator="\n")).encode()))
    if message is None:
        assert_same_fit(rg.lm("y ~ x + z + g", data), rg.lm("y ~ x + z + g", small))
    else:
        with pytest.raises(rg.RegressError, match=message):
            rg.lm("y ~ x + z + g", data)


def test_editing_the_labels_of_one_result_leaves_the_next_alone(small):
    fit = rg.lm("y ~ x", small)
    table = fit.confint()
    table.index.name = "term"
    with suppress(ValueError):  # pandas 3 does not allow it
        table.columns.values[0] = "lower"
    assert (fit.confint().index.name, fit.confint().columns[0]) == (None, "2.5 %")


@pytest.mark.parametrize("hidden", ["\0", "\u200b", "\ufeff"])
def test_labels_that_differ_by_an_invisible_character_are_refused(hidden):
    """pandas reads Python's own strings only as far as a NUL, so that one is in Arrow's."""
    dtype = pd.ArrowDtype(pytest.importorskip("pyarrow").string()) if hidden == "\0" else "string"
    data = {"g": pd.Series(["a", "b", "a" + hidden, "b"], dtype=dtype), "y": [1, 2, 3, 5]}
    with pytest.raises(rg.DataError, match="invisible character"):
        rg.lm("y ~ g", data)
