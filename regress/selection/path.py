"""A model of each size, and the criteria by which to choose among them."""

import math
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.design.matrix import ModelMatrix
from regress.design.spec import Request
from regress.design.table import Table
from regress.errors import DataError
from regress.fit import Fit
from regress.goodness import Goodness, ratio
from regress.linalg.arrays import Bools, Floats
from regress.linalg.blocks import times
from regress.linalg.solution import Solution
from regress.options import one_of, whole_number
from regress.progress import progress
from regress.selection.candidates import Candidates, candidates_of
from regress.selection.exhaustive import best_subsets
from regress.selection.greedy import backward_path, forward_path
from regress.selection.validation import in_folds, unseen_rows

METHODS = ("exhaustive", "forward", "backward")


class Subset(NamedTuple):
    """One model of a path."""

    terms: Bools
    goodness: Goodness
    vector: Floats  # gives its residuals from the candidates' columns


class Path:
    """The result of one search: a subset of each size, from 0."""

    def __init__(self, candidates: Candidates, method: str, max_size: int | None) -> None:
        self.candidates, self.method = candidates, one_of("method", method, METHODS)
        self.max_size = count = len(candidates.terms)
        if max_size is not None:
            self.max_size = min(whole_number("max_size", max_size), count)
        self.subsets: list[Subset] = []
        with progress("subsets", count) as advance:
            for terms, solution in self._search():
                advance(1)
                if terms.sum() <= self.max_size and solution.rank < candidates.nobs:
                    vector = np.zeros(candidates.solution.width + 1)
                    vector[np.append(candidates.columns(terms), -1)] = solution.residual_vector()
                    goodness = Goodness.of(solution, candidates.sample.tally)
                    self.subsets.append(Subset(terms, goodness, vector))
        self.subsets.sort(key=lambda subset: subset.terms.sum())
        if not self.subsets:
            raise DataError("there are too few rows to compare any models.")

    def _search(self) -> Iterable[tuple[Bools, Solution]]:
        candidates = self.candidates
        if self.method == "exhaustive":
            best = best_subsets(candidates, self.max_size)
            return ((terms, candidates.solve(terms)) for terms in best)
        if self.method == "forward":
            return forward_path(candidates, self.max_size)
        if candidates.solution.rank >= candidates.nobs:
            raise DataError(
                'backward selection needs more rows than columns. Use method="forward".'
            )
        return backward_path(candidates)

    def table(self) -> pd.DataFrame:
        """Return the terms and the criteria of each size. Cp uses the full model's variance."""
        candidates, n = self.candidates, self.candidates.nobs
        variance = Goodness.of(candidates.solution, candidates.sample.tally).variance
        labels = [candidates.label(i) for i in range(len(candidates.terms))]
        rows = [
            {
                "terms": tuple(compress(labels, terms)),
                "rss": fit.rss,
                "r_squared": fit.r_squared,
                "adj_r_squared": fit.adj_r_squared,
                "cp": ratio(fit.rss, variance) + 2 * fit.rank - n,
                "aic": fit.information(2),
                "bic": fit.information(math.log(n)),
            }
            for terms, fit, _ in self.subsets
        ]
        return pd.DataFrame(rows, pd.RangeIndex(len(rows), name="size"))

    def fit(self, size: int) -> Fit:
        """Fit the model of one size."""
        subset = self.subsets[whole_number("size", size, most=len(self.subsets) - 1)]
        return self.candidates.model(np.flatnonzero(subset.terms))

    def validated(self, folds: object, seed: object) -> pd.Series:
        """Return each size's cross-validated error, with the whole search repeated in each fold."""
        scope = self.candidates.spec.memory.scope()

        def trial(request: Request, training: Table, held_out: Table) -> Floats:
            trained = candidates_of(request, training, scope)
            vectors = np.transpose(
                [each.vector for each in Path(trained, self.method, self.max_size).subsets]
            )
            matrix = ModelMatrix.of(trained.layout, unseen_rows(trained.spec, held_out))
            return times(matrix, trained.solution.shift, vectors)

        held_out = in_folds(self.candidates.spec, self.candidates.sample, folds, seed, trial)
        errors = held_out.mse[: len(self.subsets)]
        return pd.Series(errors, pd.RangeIndex(len(errors), name="size"), name="cv")
