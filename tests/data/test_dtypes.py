"""Each dtype of Arrow and polars, and each time zone, means what it does in its own library."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

pa = pytest.importorskip("pyarrow")
pl = pytest.importorskip("polars")

NUMBERS, LABELS = [3, None, 1, 2], ["c", None, "a", "b"]
VALUES = {
    "whole": NUMBERS,
    "real": [n and float(n) for n in NUMBERS],
    "decimal": [n and Decimal(n) for n in NUMBERS],
    "date": [n and date(1970, 1, 1 + n) for n in NUMBERS],
    "time": [n and datetime(1970, 1, 1 + n) for n in NUMBERS],
    "zoned": [n and datetime(1970, 1, 1 + n, tzinfo=UTC) for n in NUMBERS],
    "duration": [n and timedelta(n) for n in NUMBERS],
    "text": LABELS,
    "bytes": [label and label.encode() for label in LABELS],
}
INTEGERS = [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
ARROW = {
    "whole": [getattr(pa, name.lower())() for name in INTEGERS],
    "real": [pa.float32(), pa.float64()],
    "decimal": [pa.decimal128(9, 2), pa.decimal256(40, 2)],
    "date": [pa.date32(), pa.date64()],
    "time": [pa.timestamp(unit) for unit in ("s", "ms", "us", "ns")],
    "zoned": [pa.timestamp("us", "Asia/Tokyo"), pa.timestamp("s", "+05:30")],
    "duration": [pa.duration("s"), pa.duration("ns")],
    "text": [pa.string(), pa.large_string()],
    "bytes": [pa.binary(), pa.large_binary(), pa.binary(1)],
}
POLARS = {
    "whole": [getattr(pl, name) for name in (*INTEGERS, "Int128")],
    "real": [pl.Float32, pl.Float64],
    "decimal": [pl.Decimal(9, 2)],
    "date": [pl.Date],
    "time": [pl.Datetime(unit) for unit in ("ms", "us", "ns")],
    "zoned": [pl.Datetime("us", "UTC")],
    "duration": [pl.Duration("ms"), pl.Duration("ns")],
    "text": [pl.String, pl.Categorical, pl.Enum(list("abc"))],
    "bytes": [pl.Binary],
}
MAKERS = {
    "arrow": lambda values, dtype: pa.table({"x": pa.array(values, dtype)}),
    "pandas": lambda values, dtype: pa.table({"x": pa.array(values, dtype)}).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "polars": lambda values, dtype: pl.DataFrame({"x": pl.Series(values, dtype=dtype)}),
}
CASES = [
    pytest.param(library, kind, dtype, id=f"{library} {dtype}")
    for library in MAKERS
    for kind, dtypes in (POLARS if library == "polars" else ARROW).items()
    for dtype in dtypes
]


def column(expression, data):
    return rg.model_matrix(f"~ {expression}", data).iloc[:, 1].tolist()


@pytest.mark.parametrize(("library", "kind", "dtype"), CASES)
def test_a_dtype_is_read_with_its_gaps_and_without(library, kind, dtype):
    values, make = VALUES[kind], MAKERS[library]
    right = "as.numeric(factor(x))" if kind in ("text", "bytes") else "x"
    assert column(right, make(values, dtype)) == [3, 1, 2]
    assert column(right, make(values[2:], dtype)) == [1, 2]
    fit = rg.lm("y ~ x", pd.DataFrame({"x": values, "y": [1, 0, 5, 2]}))
    assert fit.predict(make([None], dtype)).isna().all()
    assert fit.predict(make([], dtype)).empty


@pytest.mark.parametrize("ordered", [False, True])
def test_an_arrow_dictionary_keeps_its_levels_nulls_and_order(ordered):
    chunks = [
        pa.DictionaryArray.from_arrays([1, 0, None, 2], ["lo", "mid", None], ordered=ordered),
        pa.DictionaryArray.from_arrays([0, 1], ["mid", "hi"], ordered=ordered),
    ]
    whole = pa.table({"g": pa.chunked_array(chunks)})
    expected = pd.Categorical(["mid", "lo", None, None, "mid", "hi"], ["lo", "mid", "hi"], ordered)
    assert rg.model_matrix("~ g", whole).equals(rg.model_matrix("~ g", {"g": expected}))


@pytest.mark.parametrize(
    "make",
    [
        lambda: pa.table({"x": [[1], [2]]}),
        lambda: pa.table({"x": [{"a": 1}, {"a": 2}]}),
        lambda: pa.table({"x": [time(1), time(2)]}),
        lambda: pa.table({"x": pa.array([(1, 1, 1), (2, 2, 2)], pa.month_day_nano_interval())}),
        lambda: pl.DataFrame({"x": [[1], [2]]}),
        lambda: pl.DataFrame({"x": [{"a": 1}, {"a": 2}]}),
        lambda: pl.DataFrame({"x": [time(1), time(2)]}),
    ],
)
def test_what_is_no_variable_is_refused_by_name(make):
    with pytest.raises(rg.DataError, match="column 'x' cannot be used"):
        rg.model_matrix("~ x", make())


@pytest.mark.parametrize("library", MAKERS)
def test_long_integers_with_gaps_stay_apart(library):
    data = MAKERS[library](
        [2**60 + 1, None, 2**60 + 2, 2**60], pl.Int64 if library == "polars" else pa.int64()
    )
    assert column(f"I(x - {2**60})", data) == [1, 2, 0]
    assert column(f"I(x == {2**60 + 1})", data) == [1, 0, 0]
    assert column("as.numeric(C(x))", data) == [2, 3, 1]
    with pytest.raises(rg.DataError, match="too close together"):
        column("x", data)


def test_close_times_stay_apart():
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta([0, 1, 2], "ns")
    assert column("as.numeric(C(t))", {"t": times}) == [1, 2, 3]
    assert column("I(t > '2024-01-01')", {"t": times}) == [0, 1, 1]


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_exact_values_of_low_precision_are_not_aliased(dtype):
    year = np.tile(np.arange(2015, 2021), 30)
    y = (year - 2017.5) ** 2 + np.random.default_rng(0).normal(size=180)
    assert_allclose(
        *(rg.lm("y ~ t + I(t^2)", {"y": y, "t": year.astype(t)}).coef for t in (dtype, float))
    )


def test_a_rounded_sum_in_float32_is_aliased():
    a, b, y = np.random.default_rng(0).normal(size=(3, 100)).astype("float32")
    assert rg.lm("y ~ a + b + c", {"y": y, "a": a, "b": b, "c": a + b}).rank == 3


@pytest.mark.parametrize(
    "zone", [ZoneInfo("Europe/Berlin"), "Asia/Tokyo", timezone(timedelta(hours=-7))]
)
class TestZones:
    @pytest.fixture
    def data(self, small, zone):
        return small.assign(day=pd.date_range("2024-01-01", periods=12, tz=zone))

    def test_text_is_read_on_the_columns_clock(self, data):
        assert rg.lm("y ~ x", data, subset='day >= "2024-01-05"').nobs == 8
        assert rg.lm("y ~ x", data, subset='day %in% c("2024-01-05", "2024-01-06")').nobs == 2
        assert rg.lm("y ~ C(day)", data).coef.index[1] == "C(day)2024-01-02"

    def test_new_times_are_the_same_instants(self, data, tmp_path):
        fit = rg.lm("y ~ day + I(day >= '2024-01-05')", data)
        fit.save(tmp_path / "model.json")
        for model in (fit, rg.load(tmp_path / "model.json")):
            for day in (data.day.dt.tz_convert("UTC"), data.day.dt.tz_localize(None)):
                assert_allclose(model.predict({"day": day}), fit.fitted)

    def test_a_zone_cannot_be_matched_with_none(self, data):
        with pytest.raises(rg.DataError, match="tz_localize"):
            rg.lm("y ~ day", data.assign(day=data.day.dt.tz_localize(None))).predict(data)


@pytest.mark.parametrize(
    "form", ["{:.1f} kmpl", "{:.0f}kg", "Rs. {:.2f}", "{:.1f} °C", "12:{:02.0f}"]
)
def test_numbers_with_units_are_not_levels(form):
    text = [form.format(value) for value in np.linspace(10, 59, 40)]
    with pytest.raises(rg.DataError, match=r"economy holds .* as text"):
        rg.model_matrix("~ economy", {"economy": text})


@pytest.mark.parametrize(
    "labels",
    [
        [f"{2000 + i // 4}Q{i % 4 + 1}" for i in range(40)],
        [f"{i // 6 + 1}{'ABCDEF'[i % 6]}" for i in range(40)],
    ],
)
def test_codes_that_start_with_digits_are_levels(labels):
    assert rg.model_matrix("~ code", {"code": labels * 2}).shape == (80, 40)


def test_the_intervals_of_pandas_are_baseline_coded(small):
    for bins in (pd.cut(small.x, [0, 4, 8, 12]), pd.qcut(small.x, 3)):
        assert_allclose(
            rg.lm("y ~ b", small.assign(b=bins)).coef,
            rg.lm("y ~ cut(x, c(0, 4, 8, 12))", small).coef,
        )


def test_the_named_levels_of_an_index_are_variables_but_not_in_the_dot(small):
    indexed = small.set_index(["g", "w"])
    assert rg.lm("y ~ x + g", indexed, weights="w").coef.equals(
        rg.lm("y ~ x + g", small, weights="w").coef
    )
    assert rg.lm("y ~ .", indexed).formula == "y ~ x + z + h"
    assert_allclose(*(rg.lm("y ~ x", each).vcov(rg.cluster("g")) for each in (indexed, small)))
