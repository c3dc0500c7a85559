"""Clusters and absorbed levels are the same, whatever type each partition gives their labels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import panel

DATA = panel("nested")


def in_two_types(data, name, first, second):
    dd = pytest.importorskip("dask.dataframe")
    parts = [data[:123].astype({name: first}), data[123:].astype({name: second})]
    return dd.from_map(lambda i: parts[i], [0, 1], meta=parts[0][:0], enforce_metadata=False)


@pytest.mark.parametrize("name", ["state", "unit"])
@pytest.mark.parametrize(
    "types",
    [("int64", "float64"), ("float32", "int16"), ("int32", "int64"), ("Int64", "float64")],
    ids="-".join,
)
@pytest.mark.parametrize("absorbed", ["unit", "unit:h + year"])
def test_numbers_of_two_types(name, types, absorbed):
    data = DATA[["y", "x", "unit", "year", "h", "state"]].assign(state=DATA.state - 3)
    lazy, held = (
        rg.lm(f"y ~ x | {absorbed}", each, vcov=rg.cluster("state"))
        for each in (in_two_types(data, name, *types), data)
    )
    assert lazy.df_residual == held.df_residual
    assert_allclose(lazy.se, held.se)


@pytest.mark.parametrize(
    ("labels", "types"),
    [
        (pd.to_datetime(DATA.state, unit="D"), ("datetime64[s]", "datetime64[ns]")),
        (DATA.state, ("int64", "category")),
        (DATA.state, ("uint64", "int64")),
        (DATA.state + 2**60 * (DATA.state > 1), ("uint64", "int64")),
    ],
)
def test_other_clusters_of_two_types(labels, types):
    data = DATA[["y", "x", "unit"]].assign(state=labels)
    lazy = rg.lm("y ~ x | unit", in_two_types(data, "state", *types), vcov=rg.cluster("state"))
    assert_allclose(lazy.se, rg.lm("y ~ x | unit", DATA, vcov=rg.cluster("state")).se)


def test_a_level_that_changes_cluster_between_partitions_is_not_nested():
    data = DATA[["y", "x", "unit"]].assign(state=np.where(DATA.index < 123, DATA.state, 9))
    lazy, held = (
        rg.lm("y ~ x | unit", each, vcov=rg.cluster("state"))
        for each in (in_two_types(data, "state", "int64", "float64"), data)
    )
    assert_allclose(lazy.se, held.se)


def test_three_nested_factors_among_four_are_counted_exactly():
    """Age, period and cohort within each state share a trend, which no two of them show."""
    data = panel("cohorts", units=48)
    data = data.assign(born=data.unit % 5, region=data.unit // 16)
    nested = ["region:born", "region:year", "region:firm"]
    fit = rg.lm(f"y ~ x | {' + '.join(nested)} + g", data, vcov=rg.cluster("region"))
    cells = [data.groupby(each.split(":")).ngroup() for each in (*nested, "g")]
    dummies = [pd.get_dummies(each).to_numpy(float) for each in cells]
    everything, within = np.hstack(dummies), np.hstack(dummies[:3])
    x = data.x - everything @ np.linalg.lstsq(everything, data.x, rcond=None)[0]
    spent = 2 + np.linalg.matrix_rank(everything) - np.linalg.matrix_rank(within)
    scale = 3 / 2 * (fit.nobs - 1) / (fit.nobs - spent)
    scores = (x * fit.residuals).groupby(data.region).sum()
    assert fit.se["x"] == pytest.approx(np.sqrt(scale * (scores @ scores)) / (x @ x))
