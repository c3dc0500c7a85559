import os
import pickle
import signal
from collections import Counter
from contextlib import contextmanager
from uuid import uuid4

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

    # Without a label of its own, Dask may reuse an equal frame, which reports to another test.
    return dd.from_map(part, range(len(cuts) - 1), meta=data[:0], label=uuid4().hex)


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


OTHERS = {
    "lm": "rg.lm('y ~ x * z', d)",
    "logistic": "rg.glm('I(y > 6) ~ x + g', d, family='binomial', weights='w')",
    "separated": "rg.glm('I(w * (g != \"b\")) ~ x + g', d, family='poisson')",
    "negative binomial": "rg.glm('I(k * w) ~ x', d, family='negative.binomial')",
    "absorbed": "rg.lm('y ~ z | round(x, 2) + g:h + k', d, weights='w - 1', vcov=rg.cluster('g'))",
    "absorbed in text": "rg.lm('y ~ z + g | paste(k, w)', d, vcov=rg.cluster('k', 'u'))",
    "absorbed ivreg": "rg.ivreg('y ~ x | g', d, absorb='k + round(z, 2)')",
    "absorbed glm": "rg.glm('I(y > 6) ~ z | round(x, 1) + k', d, family='binomial')",
    "lmer": "rg.lmer('y ~ x + (1 | k)', d)",
    "gam": "rg.gam('w ~ s(x) + g', d, family='poisson')",
}


def assert_same_estimates(call, data):
    fit, expected = (eval(call, {"rg": rg, "d": each}) for each in (data, DATA))
    assert fit.nobs == expected.nobs
    assert fit.df_residual == pytest.approx(expected.df_residual, abs=1e-4)
    assert_allclose([fit.coef, fit.se], [expected.coef, expected.se], rtol=1e-6, atol=1e-10)
    for name, effects in expected.absorbed.items():
        assert_allclose(fit.absorbed[name][effects.index], effects, atol=1e-6)


@pytest.mark.filterwarnings("ignore:the data are separated")
@pytest.mark.parametrize("case", OTHERS)
def test_every_estimator_gives_the_in_memory_fit(case):
    assert_same_estimates(OTHERS[case], partitioned())


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_penalized_path_and_its_folds(cluster, family):
    right = "~ x * g + C(k) + offset(u / 9)"
    path, expected = (
        rg.lasso(f"w {right}", d, family=family, lambdas=[0.02, 0.005])
        for d in (partitioned(), DATA)
    )
    assert_allclose(*(each.cross_validate(folds="h").table for each in (path, expected)), rtol=1e-6)
    assert_allclose(path.coef, expected.coef, atol=1e-9)


@pytest.mark.parametrize(
    ("case", "reads"),
    [("lm", 1), ("logistic", 5), ("absorbed", 5), ("absorbed glm", 8), ("lmer", 2), ("gam", 5)],
)
def test_a_worker_may_be_killed_mid_fit(tmp_path, case, reads):
    def die_once(i):
        with (tmp_path / f"reads of {i}").open("a") as file:
            file.write(".")
            due = i == 7 and file.tell() == reads
        if due:
            (tmp_path / "killed").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

    with two_workers(default=True) as client:
        workers = set(client.run(os.getpid).values())
        assert_same_estimates(OTHERS[case], partitioned(cuts=CUTS["even"], seen=die_once))
    assert int((tmp_path / "killed").read_text()) in workers


def test_inference_and_selection(cluster, tmp_path):
    fit, expected = (
        rg.lm("y ~ x * g + z * h + u", data, weights="w") for data in (partitioned(), DATA)
    )
    for call in (
        "fit.confint()", "fit.anova(type=2).table", "fit.anova(type=3).table",
        "fit.test('x = z').p_value",
        "fit.vif()", "fit.vcov('HC3')", "fit.vcov(rg.cluster('k', 'g', fix=True))",
        "fit.pairwise('g')", "fit.glance()", "fit.slopes('x')", "fit.average_effects()",
        "rg.step(fit, scope='C(k)').coef", "rg.anova(fit.update('. ~ . - u'), fit).table",
    ):  # fmt: skip
        assert_allclose(
            *(eval(call, {"fit": each, "rg": rg}) for each in (fit, expected)),
            rtol=1e-6,
            err_msg=call,
        )
    assert_same_fit(*(rg.subsets("y ~ .", data).best("bic") for data in (partitioned(), DATA)))
    assert "AIC" in rg.compare(fit, expected).table.index  # so the responses are seen to agree
    assert "missing values in x (100), g (100)" in fit._repr_html_()
    fit.save(tmp_path / "model.json")
    assert str(rg.load(tmp_path / "model.json").summary()) == str(fit.summary())


def test_clusters_span_partitions_beside_a_wide_factor(monkeypatch):
    call = "rg.lm('y ~ x + C(k)', d, vcov=rg.cluster('w'))"
    monkeypatch.setattr("regress.design.matrix.WIDE_CELLS", 0)
    monkeypatch.setattr("regress.inference.sandwich._FEW_ROWS", 0)
    assert_same_estimates(call, partitioned())


def test_a_pickle_holds_no_partition():
    data = dd.from_pandas(DATA.assign(note="a secret"), npartitions=3)
    for result in (
        rg.lm("y ~ x + g", data),
        rg.lm("y ~ x", data).summary(),
        rg.subsets("y ~ x + z", data),
        rg.glm("w ~ x | k", data, family="poisson"),
        rg.lasso("y ~ x + z", data),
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


def passes_of(call):
    reads = []
    result = call(partitioned(seen=lambda i: reads.append(i)))
    (passes,) = set(Counter(reads).values())
    return passes, result


@pytest.mark.parametrize("tol", [1e-2, 1e-12])
def test_a_glm_makes_one_pass_for_each_iteration(tol):
    passes, fit = passes_of(
        lambda d: rg.glm("k ~ x + z", d, family="Gamma", link="log", tol=tol, subset="k > 0")
    )
    assert passes == fit._fit.iterations + 2  # and one to check the response, and one at the start


@pytest.mark.parametrize("factors", ["k", "k + w", "round(z, 1) + round(z + u / 99, 1) + k"])
def test_the_passes_that_absorb_do_not_depend_on_the_solver(factors):
    assert passes_of(lambda d: rg.lm(f"y ~ x | {factors}", d))[0] == 3


def test_a_gaussian_path_with_its_cross_validation_takes_one_pass():
    passes, model = passes_of(lambda d: rg.lasso("y ~ x * z + u", d).best(seed=0))
    assert passes == 1
    assert_allclose(model.coef, rg.lasso("y ~ x * z + u", DATA).model(model.lam).coef, atol=1e-9)


def test_lags_are_refused():
    with pytest.raises(rg.DataError, match="different partitions"):
        rg.lm("y ~ lag(x, by = g, time = k)", partitioned())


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
