from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress import progress
from regress.selection import exhaustive, tree
from tests.simulate import assert_same_fit, mixed

SCOPES = [
    "x + z + u + g + h + C(k) + w + poly(v, 3)",
    "(x + z + g)^2 + h + u",
    "x * g * h + z",
    "x + z + I(x + z) + I(2 * u) + u + C(k) + C(k %/% 3) + I(0 * x)",
    "g/x + h/x + z",
    "0 + x + g + h + z + g:h",
    "C(k) * g + x + z",
]


def noisy(seed, rows=70):
    data, random = mixed(rows, seed), np.random.default_rng(seed)
    return data.assign(v=data.x + random.normal(size=rows), y=data.y + random.normal(0, 3, rows))


def respects_hierarchy(chosen, terms):
    parts = {term: set(term.split(":")) for term in terms}
    return all(other in chosen for term in chosen for other in terms if parts[other] < parts[term])


def brute_force(right, data, weights):
    """Fit every admissible subset from the data, and return the least RSS of each size."""
    terms = [term.label for term in rg.lm(f"y ~ {right}", data)._fit.layout.terms]
    start = "0" if right.startswith("0") else "1"
    return [
        min(
            rg.lm(f"y ~ {' + '.join([start, *chosen])}", data, weights=weights).rss
            for chosen in combinations(terms, size)
            if respects_hierarchy(chosen, terms)
        )
        for size in range(len(terms) + 1)
    ]


def numeric(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    ).add_prefix("x")
    return data.assign(y=3 * data.x0 - 5 * data.x1 + random.normal(size=rows))


class TestSubsets:
    @pytest.mark.parametrize("seed", range(3))
    @pytest.mark.parametrize("right", SCOPES)
    def test_both_trees_equal_brute_force(self, monkeypatch, right, seed):
        data, weights = noisy(seed), "w" if seed else None
        expected = brute_force(right, data, weights)
        assert_allclose(rg.subsets(f"y ~ {right}", data, weights=weights).table.rss, expected)
        monkeypatch.setattr(exhaustive, "_MOST_TERMS_TO_TRY_ALL", 0)
        monkeypatch.setattr(tree, "_BATCH_CELLS", 50)
        monkeypatch.setattr(tree, "_MOST_WAITING_CELLS", 500)
        for work in (0, 1e9):  # the one adds terms, and the other drops them within bounds
            monkeypatch.setattr(exhaustive, "_enumeration_work", lambda *_, work=work: work)
            path = rg.subsets(f"y ~ {right}", data, weights=weights)
            assert_allclose(path.table.rss, expected)
            assert_allclose([path.model(size).rss for size in path.table.index], expected)

    @pytest.mark.parametrize("seed", range(4))
    def test_bounds_are_exact_when_all_terms_matter_equally(self, monkeypatch, seed):
        data = numeric(60 + 200 * seed, 14, seed)
        data -= data.mean(axis=1).to_numpy()[:, None] * 0.9 * (seed % 2)
        data["y"] = data.filter(like="x").sum(axis=1) + np.random.default_rng(9).normal(
            scale=3, size=len(data)
        )
        found = [rg.subsets("y ~ .", data).table.rss]  # of so few terms, every subset is tried
        monkeypatch.setattr(exhaustive, "_MOST_TERMS_TO_TRY_ALL", 0)
        for work in (0, 1e9):
            monkeypatch.setattr(exhaustive, "_enumeration_work", lambda *_, work=work: work)
            found.append(rg.subsets("y ~ .", data).table.rss)
        assert_allclose(found[1:], [found[0]] * 2)

    def test_bounds_find_what_enumeration_finds_among_many(self):
        data = numeric(200, 30)
        assert (
            rg.subsets("y ~ .", data)
            .table.terms[:4]
            .equals(rg.subsets("y ~ .", data, max_size=3).table.terms)
        )

    @pytest.mark.parametrize("method", ["exhaustive", "forward", "backward"])
    def test_the_table_describes_the_models_on_shared_rows(self, method):
        data = noisy(0)
        data.loc[:4, "u"] = np.nan
        path = rg.subsets("y ~ (x + g + h)^2 + u", data, method=method, weights="w")
        for size, row in path.table.iterrows():
            fit = path.model(size)
            assert (len(row.terms), fit.nobs) == (size, 65)
            assert respects_hierarchy(row.terms, path.table.terms.iloc[-1])
            assert_allclose(
                row[["adj_r_squared", "aic", "bic"]].tolist(), [fit.adj_r_squared, fit.aic, fit.bic]
            )

    def test_more_candidates_than_rows(self):
        data = numeric(30, 200)
        path = rg.subsets("y ~ .", data, method="forward")
        assert len(path.table) == 29
        assert (
            path.table.terms[2]
            == rg.subsets("y ~ .", data, max_size=2).table.terms[2]
            == ("x0", "x1")
        )
        with pytest.raises(rg.RegressError, match="full model"):
            path.best("cp")

    @pytest.mark.parametrize("columns", [78, 300])
    def test_a_hopeless_search_is_refused(self, columns):
        data = numeric(1000, columns)
        data["y"] += 10 * data.filter(like="x").sum(axis=1)
        with pytest.raises(rg.RegressError, match=r'max_size=\d+ .* method="forward"'):
            rg.subsets("y ~ .", data)

    def test_cross_validation_repeats_the_search_in_each_fold(self):
        data, folds = numeric(40, 8), np.arange(40) % 4
        errors = [
            [
                data.y[folds == k]
                - rg.subsets("y ~ .", data[folds != k]).model(size).predict(data[folds == k])
                for k in range(4)
            ]
            for size in range(9)
        ]
        expected, path = np.mean(np.square(errors), axis=(1, 2)), rg.subsets("y ~ .", data)
        assert_allclose(path.cross_validate(folds=folds), expected)
        assert path.best("cv", folds=folds).rank == expected.argmin() + 1


class TestStep:
    def test_the_p_rule_drops_the_largest_p_value(self, credit):
        fit = rg.lm("balance ~ .", credit)
        chosen = rg.step(fit, criterion="p", alpha=0.01)
        assert chosen.steps["Step"][1] == f"- {fit.drop1().table['Pr(>F)'].idxmax()}"
        assert chosen.drop1().table["Pr(>F)"].max() < 0.01 < chosen.steps["Pr(>F)"].min()

    def test_forward_by_p_stops_when_nothing_is_significant(self, credit):
        chosen = rg.step(
            rg.lm("balance ~ 1", credit), scope="~ .", direction="forward", criterion="p"
        )
        assert chosen.steps["Step"][:3].tolist() == ["", "+ rating", "+ income"]
        assert chosen.add1(credit.columns.tolist()[:-1]).table["Pr(>F)"].min() > 0.05

    def test_kept_terms_stay_with_their_margins(self, credit):
        chosen = rg.step(
            rg.lm("balance ~ income + gender * married + age", credit), keep=["gender * married"]
        )
        assert "gender:married" in chosen.formula

    def test_a_scope_with_missing_values_shares_its_rows(self):
        data = noisy(1)
        data.loc[:4, "u"] = np.nan
        with pytest.warns(rg.RegressWarning, match="missing in 5 rows"):
            chosen = rg.step(rg.lm("y ~ 1", data), scope="~ x + u + z")
        assert_same_fit(chosen, rg.lm(chosen.formula, data[5:]))

    def test_new_terms_may_use_the_callers_names(self):
        fit, knot = rg.lm("y ~ z", mixed()), 4
        tables = fit.add1("pmax(x, knot)").table, fit.add1(f"pmax(x, {knot})").table
        assert_allclose(*tables)
        assert "pmax(x, knot)" in rg.step(fit, scope="pmax(x, knot)").coef

    def test_an_aliased_term_goes_first(self):
        assert rg.step(rg.lm("y ~ x + z + I(x + z)", mixed())).steps["Step"][1] == "- I(x + z)"

    def test_more_candidates_than_rows(self):
        data = numeric(30, 200)
        chosen = rg.step(
            rg.lm("y ~ 1", data), scope="~ .", direction="forward", criterion="p", alpha=1e-4
        )
        assert set(chosen.coef.index) == {"(Intercept)", "x0", "x1"}
        with pytest.raises(rg.DataError, match="smaller"):
            rg.step(rg.lm("y ~ .", data))


class TestCrossValidation:
    def test_leverages_give_what_refits_give(self):
        fit = rg.lm("y ~ x * h", mixed(40), weights="w")
        quick, slow = fit.cross_validate(), fit.cross_validate(folds=np.arange(40))
        assert_allclose(
            [quick.mse, quick.se, *quick.predictions], [slow.mse, slow.se, *slow.predictions]
        )

    def test_the_standard_error_is_that_of_the_folds(self):
        data = mixed(60).assign(fold=lambda d: d.index % 5)
        result = rg.lm("y ~ x", data).cross_validate(folds="fold")
        by_fold = ((data.y - result.predictions) ** 2).groupby(data.fold).mean()
        assert_allclose([result.mse, result.se], [by_fold.mean(), by_fold.sem()])

    def test_folds_may_be_given_for_all_rows_or_for_those_used(self):
        data = mixed(60).assign(fold=lambda d: d.index % 5)
        fit = rg.lm("y ~ x", data, subset="z > 3")
        given = "fold", data.fold.to_numpy(), data.fold[data.z > 3].to_numpy()
        assert len({fit.cross_validate(folds=each).mse for each in given}) == 1

    def test_a_saturated_training_fit_still_has_held_out_errors(self):
        data = {"x": [0, 1, 2], "y": [0, 1, 4]}
        assert rg.lm("y ~ x", data).cross_validate(folds=[0, 1, 2]).mse == pytest.approx(3)

    def test_a_seed_repeats_the_folds(self):
        first, again, other = (
            rg.lm("y ~ x", mixed()).cross_validate(folds=5, seed=seed).mse for seed in (1, 1, 2)
        )
        assert first == again != other

    @pytest.mark.parametrize("folds", [None, 5])
    @pytest.mark.parametrize(("term", "level"), [("g", "rare"), ("I(g == 'rare')", "TRUE")])
    def test_a_level_in_one_fold_is_named(self, folds, term, level):
        data = mixed()
        data.loc[7, "g"] = "rare"
        with pytest.raises(rg.DataError, match=f"level '{level}' of .* lies only in"):
            rg.lm(f"y ~ {term}", data).cross_validate(folds=folds, seed=0)


class TestProgress:
    def test_only_long_work_shows_a_bar(self, monkeypatch, capsys):
        fit = rg.lm("y ~ x", mixed())
        fit.bootstrap(n=10)
        assert capsys.readouterr().err == ""
        monkeypatch.setattr(progress, "DELAY", 0)
        monkeypatch.setattr(exhaustive, "_MOST_TERMS_TO_TRY_ALL", 0)
        fit.bootstrap(n=10)
        rg.subsets("y ~ .", numeric(50, 5))
        shown = capsys.readouterr().err
        assert "bootstrap:" in shown
        assert "best subsets:" in shown

    def test_an_interrupt_clears_the_bar_and_passes_through(self, monkeypatch, capsys):
        def interrupted(*args):
            raise KeyboardInterrupt

        monkeypatch.setattr(progress, "DELAY", 0)
        monkeypatch.setattr(exhaustive, "_MOST_TERMS_TO_TRY_ALL", 0)
        monkeypatch.setattr(tree.Walk, "_children", interrupted)
        with pytest.raises(KeyboardInterrupt):
            rg.subsets("y ~ .", numeric(50, 5))
        assert capsys.readouterr().err.endswith(" \r")
