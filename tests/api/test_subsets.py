from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.selection import exhaustive, tree
from tests.simulate import noisy, numeric

SCOPES = [
    "x + z + u + g + h + C(k) + w + poly(v, 3)",
    "(x + z + g)^2 + h + u",
    "x * g * h + z",
    "x + z + I(x + z) + I(2 * u) + u + C(k) + C(k %/% 3) + I(0 * x)",
    "g/x + h/x + z",
    "0 + x + g + h + z + g:h",
    "C(k) * g + x + z",
]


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
