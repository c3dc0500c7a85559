"""Penalized paths, by their optimality conditions. glmnet's answers are in the reference cases."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import regress as rg
from regress.linalg.homotopy import lasso_path
from regress.linalg.quadratics import Weighted
from regress.linalg.systems import Formed, LowRank, system_of
from tests.simulate import RESPONSES, outcomes

DATA = outcomes()
MEANS = {"gaussian": lambda eta: eta, "binomial": special.expit, "poisson": np.exp}


def awkward(rows, columns, seed):
    """Correlated columns in all units, with a constant, a copy, a sum and a rare dummy."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1)) * (seed % 3)
    x = np.round(x) if seed % 2 else x  # ties
    signal = x[:, :3].sum(axis=1) / x[:, :3].sum(axis=1).std()
    x = x * 10.0 ** random.integers(-2, 3, columns)
    return (
        pd.DataFrame(x)
        .add_prefix("x")
        .assign(
            one=0.1,
            copy=x[:, 0],
            total=x[:, 1] + x[:, 2],
            rare=1 * (np.arange(rows) == 3),
            y=signal + random.normal(size=rows),
            won=1 * (signal > random.logistic(size=rows)),
            count=random.poisson(np.exp(signal / 2)),
            w=random.integers(0, 4, rows),
            u=random.random(rows),
        )
    )


def worst_violation(path, data, family, alpha, standardize=True, free=(), offset=0):
    """Return by how much the optimality conditions fail, relative to the response's spread."""
    matrix, coef = path.model(path.lambdas[0]).model_matrix(), path.coef.to_numpy()
    x, y, w = (
        matrix.to_numpy(),
        data[RESPONSES[family]].to_numpy(),
        (data.w / data.w.sum()).to_numpy(),
    )
    sd = np.sqrt(w @ (x - w @ x) ** 2)
    intercept, offset = matrix.columns == "(Intercept)", np.asarray(offset)
    penalized, usable = ~intercept & ~matrix.columns.isin(free), (sd > 1e-12) | intercept
    share = penalized * (~intercept).sum() / penalized.sum()
    spread = (
        np.sqrt(w @ (y - offset - intercept.any() * w @ (y - offset)) ** 2)
        if family == "gaussian"
        else 1
    )
    unit, lam = sd if standardize else 1, path.lambdas[:, None]
    gradients = (y - MEANS[family](coef @ x.T + offset)) * w @ x
    gradients -= lam * (1 - alpha) * share * unit**2 * coef / spread
    bound = lam * alpha * share * unit
    violations = np.where(
        coef == 0, np.abs(gradients) - bound, np.abs(gradients - bound * np.sign(coef))
    )
    assert not coef[:, ~usable].any()
    return (violations / np.where(sd > 1e-12, sd, 1))[:, usable].max() / y.std()


@pytest.mark.parametrize("shape", [(80, 8), (30, 40), (20, 120)])
@pytest.mark.parametrize("alpha", [0, 0.2, 1])
@pytest.mark.parametrize("family", RESPONSES)
@pytest.mark.parametrize("seed", range(6))
def test_every_solution_is_optimal(family, alpha, shape, seed):
    data = awkward(*shape, seed)
    terms = " + ".join(data.columns.drop(["y", "won", "count", "w", "u"]))
    extra = ["", "+ offset(u)", "- 1", "+ offset(u)", "", "- 1 + offset(u)"][seed]
    free, standardize = ["x4"] * (seed in (2, 3)), seed != 4
    path = rg.elastic_net(
        f"{RESPONSES[family]} ~ {terms} {extra}", data, alpha=alpha, family=family, weights="w",
        unpenalized=free, standardize=standardize,
    )  # fmt: skip
    assert (
        worst_violation(path, data, family, alpha, standardize, free, data.u * ("u" in extra))
        < 1e-8
    )
    if alpha:
        assert path.table["nonzero"].iloc[0] == len(free) < path.table["nonzero"].iloc[1]


@pytest.mark.parametrize("alpha", [0.02, 0.7])
@pytest.mark.parametrize("family", RESPONSES)
def test_wide_data_at_lambdas_far_apart(family, alpha):
    data = awkward(40, 900, 2)
    terms = " + ".join(data.columns.drop(["y", "won", "count", "w", "u"]))
    formula, options = f"{RESPONSES[family]} ~ {terms}", {"family": family, "weights": "w"}
    path = rg.elastic_net(formula, data, alpha=alpha, lambdas=[99, 0.1, 0.099, 1e-6], **options)
    assert worst_violation(path, data, family, alpha) < 1e-9
    for lam in (0.04, 0.5):  # from the solution above, and from the one below
        own = rg.elastic_net(formula, data, alpha=alpha, lambdas=[lam], **options)
        assert_allclose(path.model(lam).fitted, own.model(lam).fitted, atol=1e-7)


@pytest.mark.parametrize(("free", "kind"), [(0, LowRank), (3, LowRank), (40, Formed)])
def test_a_system_in_the_rows_is_that_in_the_columns(free, kind):
    random = np.random.default_rng(0)
    x, weights, scales = (random.random(shape) for shape in [(50, 9), (2, 9), (2, 50)])
    columns = np.array([random.permutation(50)[:40] for _ in range(2)])
    real, (diagonal, sides) = np.arange(40) < [[40], [33]], random.random((2, 2, 40))
    diagonal[0, 1 : 1 + free] = 1e-10
    system = system_of(Weighted(x, weights, scales), np.arange(2), columns, real, diagonal)
    assert isinstance(system, kind)
    for i, solution in enumerate(system.solve(sides)):
        used = (x * scales[i, :, None])[columns[i]] * real[i, :, None]
        dense = used * weights[i] @ used.T + np.diag(diagonal[i])
        assert_allclose(dense @ solution, sides[i], atol=1e-4 if kind is Formed else 1e-10)
        assert_allclose(system.times(sides)[i], dense @ sides[i])


def test_the_knots_alone_give_the_lasso():
    """What follows them would mend any fault, and show it only by being slow."""
    random = np.random.default_rng(0)
    x, y, weights = random.normal(size=(150, 40)), random.normal(size=40), random.random((3, 40))
    right, lambdas = weights * y @ x.T, np.geomspace(10, 0.01, 30)
    found = lasso_path(Weighted(x, weights, np.ones((3, 150))), right, np.ones((3, 150)), lambdas)
    gradients = (y - found @ x) * weights[:, None] @ x.T / lambdas[:, None]
    used = np.abs(found) > 1e-12
    assert (used[:, :-1] & ~used[:, 1:]).any()  # some columns leave again
    assert np.abs(gradients).max() < 1 + 1e-6
    assert_allclose(gradients[used], np.sign(found[used]), atol=1e-6)


@pytest.mark.parametrize("shape", [(90, 8), (36, 130)])
@pytest.mark.parametrize("alpha", [0, 0.5, 1])
@pytest.mark.parametrize("family", RESPONSES)
def test_cross_validation_is_a_refit_without_each_fold(family, alpha, shape):
    data = awkward(*shape, 0).drop(columns=["copy", "total"]).assign(fold=lambda d: d.index % 3)
    y = RESPONSES[family]
    formula = f"{y} ~ . - y - won - count - w - u - fold + offset(u)".replace(f" - {y} ", " ")
    options = {"alpha": alpha, "family": family, "weights": "w"}
    lambdas = rg.elastic_net(formula, data, **options).lambdas[[3, 15, 30]]
    table = (
        rg.elastic_net(formula, data, lambdas=lambdas, **options).cross_validate(folds="fold").table
    )
    losses = np.empty((3, 3))
    for fold, out in data.groupby("fold"):
        trained = rg.elastic_net(formula, data.drop(out.index), lambdas=lambdas, **options)
        for i, lam in enumerate(lambdas):
            mean = trained.model(lam).predict(out)
            each = {
                "gaussian": (out.y - mean) ** 2,
                "binomial": 2
                * (special.kl_div(out.won, mean) + special.kl_div(1 - out.won, 1 - mean)),
                "poisson": 2 * special.kl_div(out["count"], mean),
            }
            losses[fold, i] = np.average(each[family], weights=out.w)
    assert_allclose(table["loss"], np.average(losses, 0, data.groupby("fold").w.sum()), rtol=1e-5)


def test_leaving_out_each_row_without_a_penalty_is_that_of_lm():
    found = rg.ridge("y ~ x + g", DATA, lambdas=[0]).cross_validate(folds=300)
    expected = rg.lm("y ~ x + g", DATA).cross_validate()
    assert_allclose(found.table.iloc[0], [expected.mse, expected.se])


@pytest.mark.parametrize(
    ("family", "lengths"), [("gaussian", [64, 67]), ("binomial", [50, 54]), ("poisson", [58, 60])]
)
def test_a_path_ends_where_glmnet_s_does(family, lengths):
    paths = (
        rg.elastic_net(f"{RESPONSES[family]} ~ x + z + g", DATA, family=family, alpha=alpha)
        for alpha in (1, 0.5)
    )
    assert [len(path.lambdas) for path in paths] == lengths


def test_a_path_too_large_to_solve_at_once_is_the_same(monkeypatch):
    def losses():
        return rg.lasso("won ~ x + g", DATA, family="binomial").cross_validate(folds="w").table

    expected = losses()
    monkeypatch.setattr("regress.estimators.penalized.newton._MOST_CELLS", 300)
    assert_allclose(losses(), expected, atol=1e-8)


def test_a_wide_factor_on_many_rows():
    data = outcomes(9000).assign(k=lambda d: d.index % 40)
    dummies = pd.get_dummies(data[["y", "x", "k"]], columns=["k"], drop_first=True, dtype=float)
    first, second = rg.lasso("y ~ x + C(k)", data), rg.lasso("y ~ .", dummies)
    assert_allclose(first.cross_validate(seed=0).table, second.cross_validate(seed=0).table)
