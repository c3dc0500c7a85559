import os
import pickle
import signal
from collections import Counter
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress import progress
from tests.simulate import assert_same_fit, mixed

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

# Sorted rows, so that no partition is typical. Some are empty, tiny, all missing, or lack levels.
DATA = mixed(3000).sort_values(["g", "x"], ignore_index=True)
DATA.loc[100:199, ["x", "g"]] = None
CUTS = {
    "one": [0, 3000],
    "even": range(0, 3001, 250),
    "ragged": [0, 0, 1, 3, 100, 200, 200, 1500, 3000],
}

CASES = {
    "factors": ("y ~ x * g + h + C(k)", {}),
    "learned": (
        "y ~ poly(x, 4) + scale(z) + I((u - mean(u))^2/sd(u)) + cut(z, 3) + relevel(g, 'c')",
        {},
    ),
    "layered": (
        "y ~ poly(scale(log(z)), 2) + bs(u, knots = c(1, 2)) + ns(x, knots = 5) + poly(w, 2)",
        {},
    ),
    "options": ("y ~ x + z + offset(u)", {"weights": "k", "subset": "h == 'hi' | w > 1"}),
    "aliased": ("y ~ x + z + I(x - z) + C(k %/% 3) + C(k)", {}),
    "qr": ("y ~ 0 + g + poly(z, 8, raw = TRUE)", {"method": "qr", "weights": "w"}),
    "ill-conditioned": ("y ~ I(z + 1000) + I((z + 1000)^2) + I((z + 1000)^3)", {}),
}


def partitioned(data=DATA, cuts=CUTS["ragged"], seen=None):
    def part(i):
        if seen is not None:
            seen(i)
        return data[cuts[i] : cuts[i + 1]]

    return dd.from_map(part, range(len(cuts) - 1), meta=data[:0])


@contextmanager
def two_workers(default=False):
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster, set_as_default=default) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with two_workers() as client:
        yield client


@pytest.fixture
def cluster(client):
    with dask.config.set(scheduler=client):
        yield client


@pytest.mark.parametrize("cuts", CUTS)
@pytest.mark.parametrize("case", CASES)
def test_the_fit_is_the_in_memory_one(cluster, case, cuts):
    formula, options = CASES[case]
    assert_same_fit(
        rg.lm(formula, partitioned(cuts=CUTS[cuts]), **options), rg.lm(formula, DATA, **options)
    )


def test_a_worker_may_be_killed_mid_fit(tmp_path):
    def die_once(i):
        if i == 7 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

    with two_workers(default=True) as client:
        workers = set(client.run(os.getpid).values())
        fit = rg.lm("y ~ x * z", partitioned(cuts=CUTS["even"], seen=die_once))
    assert int((tmp_path / "killed").read_text()) in workers
    assert_same_fit(fit, rg.lm("y ~ x * z", DATA))


def test_inference_and_selection(cluster, tmp_path):
    fit, expected = (
        rg.lm("y ~ x * g + z * h + u", data, weights="w") for data in (partitioned(), DATA)
    )
    for call in (
        "fit.confint()", "fit.anova(type=2).table", "fit.anova(type=3).table",
        "fit.test('x = z').p_value",
        "fit.vif()", "fit.vcov('HC3')", "fit.vcov(rg.cluster('k', 'g', fix=True))",
        "fit.pairwise('g')",
        "rg.step(fit, scope='C(k)').coef", "rg.anova(fit.update('. ~ . - u'), fit).table",
    ):  # fmt: skip
        assert_allclose(
            *(eval(call, {"fit": each, "rg": rg}) for each in (fit, expected)),
            rtol=1e-6,
            err_msg=call,
        )
    assert_same_fit(*(rg.subsets("y ~ .", data).best("bic") for data in (partitioned(), DATA)))
    fit.save(tmp_path / "model.json")
    assert str(rg.load(tmp_path / "model.json").summary()) == str(fit.summary())


def test_a_pickle_holds_no_partition():
    data = dd.from_pandas(DATA.assign(note="a secret"), npartitions=3)
    for result in (
        rg.lm("y ~ x + g", data),
        rg.lm("y ~ x", data).summary(),
        rg.subsets("y ~ x + z", data),
    ):
        content = pickle.dumps(result)
        assert b"a secret" not in content
        assert str(pickle.loads(content)) == str(result)


def test_the_lighter_partition_may_come_first_in_a_qr_merge():
    data = DATA.dropna().assign(
        w=lambda d: np.where(d.index < 3, 1e-12, 1), x=lambda d: d.x + 1e9 * (d.index < 3)
    )
    fits = (
        rg.lm("y ~ x + z", each, weights="w", method="qr")
        for each in (partitioned(data, [0, 3, 3000]), data)
    )
    assert_same_fit(*fits, rtol=1e-11)


def test_the_summary_marks_its_quartiles_as_approximate():
    lines, expected = (
        str(rg.lm("y ~ x", data).summary()).splitlines() for data in (partitioned(), DATA)
    )
    assert lines[4] == "Residuals (approximate quartiles):"
    assert_allclose(*(list(map(float, each[6].split())) for each in (lines, expected)), atol=0.01)
    assert lines[7:] == expected[7:]


def test_per_row_results_are_lazy():
    reads = []
    data, expected = partitioned(seen=lambda i: reads.append(i)), rg.lm("y ~ x + g", DATA)
    fit = rg.lm("y ~ x + g", data)
    reads.clear()
    lazy = [
        fit.fitted,
        fit.residuals,
        fit.hatvalues(),
        expected.predict(data, interval="prediction"),
    ]
    assert reads == []
    eager = [
        expected.fitted,
        expected.residuals,
        expected.hatvalues(),
        fit.predict(DATA, interval="prediction"),
    ]
    for result, wanted in zip(dask.compute(*lazy), eager, strict=True):
        assert result.index.equals(wanted.index)
        assert_allclose(result, wanted, rtol=1e-6)


@pytest.mark.parametrize(
    ("right", "passes"),
    [("x * log(z)", 1), ("x + g", 2), ("poly(x, 3) + scale(z)", 2), ("scale(x) + g", 3)],
)
def test_the_passes_are_few(right, passes):
    reads = []
    rg.lm(f"y ~ {right}", partitioned(seen=lambda i: reads.append(i))).summary().coefficients.sum()
    assert set(Counter(reads).values()) == {passes}


def test_only_the_columns_used_are_read():
    asked = []

    def part(i, columns=None):
        asked.append(columns)
        return DATA[i::2][columns or DATA.columns]

    rg.lm("y ~ x", dd.from_map(part, range(2), meta=DATA[:0]), weights="w")
    assert [sorted(columns) for columns in asked] == [["w", "x", "y"]] * 2


def test_categories_that_differ_between_partitions_are_merged_in_order():
    data = DATA[::-1].sort_values("k", ascending=False).reset_index(drop=True)
    kinds = {"g": "category", "k": "category"}
    assert_same_fit(
        rg.lm("y ~ g + k", partitioned(data).astype(kinds)), rg.lm("y ~ g + k", data.astype(kinds))
    )


def test_a_dask_series_can_be_the_weights_and_ivreg_works():
    data = dd.from_pandas(DATA, npartitions=3)
    fits = [
        rg.ivreg("y ~ x | I(x + z) + u", each, weights=1 / each.z).summary()
        for each in (data, DATA)
    ]
    assert_allclose(*(summary.diagnostics for summary in fits))


@pytest.mark.parametrize("term", ["ns(x, df = 4)", "I(z - median(z))", "cut(z, quantile(z))"])
def test_quantiles_are_refused_with_the_form_to_write(term):
    with pytest.raises(rg.DataError, match=r"knots = c\("):
        rg.lm(f"y ~ {term}", partitioned())


def test_a_function_of_other_rows_is_refused(cluster):
    with pytest.raises(rg.DataError, match="other rows"):
        rg.lm("y ~ centred(x)", partitioned(), env={"centred": lambda v: v - v.mean()})


def test_the_caller_hears_of_dropped_and_absent_rows(cluster):
    with pytest.warns(rg.RegressWarning, match=f"undefined in {(DATA.z < 2).sum()} rows"):
        rg.lm("y ~ log(z - 2)", partitioned())
    with pytest.raises(rg.DataError, match="no rows"):
        rg.lm("y ~ x", partitioned(), subset="z < 0")


@pytest.mark.parametrize(
    "call",
    [
        "check()",
        "rstudent()",
        "bootstrap()",
        "cross_validate()",
        "model_matrix()",
        "augment()",
        "plot()",
        "vcov(rg.newey_west())",
    ],
)
def test_other_calls_need_data_in_memory(call):
    with pytest.raises(rg.RegressError, match="in memory"):
        eval(f"fit.{call}", {"fit": rg.lm("y ~ x", partitioned()), "rg": rg})


@pytest.mark.parametrize("scheduler", ["threads", "cluster"])
def test_a_long_fit_shows_progress(client, scheduler, monkeypatch, capsys):
    monkeypatch.setattr(progress, "DELAY", 0)
    with dask.config.set(scheduler=client if scheduler == "cluster" else scheduler):
        rg.lm("y ~ x", partitioned())
    assert "partitions:" in capsys.readouterr().err
