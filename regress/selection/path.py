"""A model of each size, and the criteria by which to choose among them."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.data.dataset import Dataset
from regress.design.spec import Request
from regress.errors import DataError
from regress.estimators.fit import Fit, Measures
from regress.estimators.least_squares import gaussian_measures
from regress.estimators.submodels import Submodel
from regress.linalg.arrays import Bools, Floats, quotient
from regress.linalg.blocks import times
from regress.options import one_of, whole_number
from regress.progress import progress
from regress.selection.candidates import Candidates
from regress.selection.exhaustive import best_subsets
from regress.selection.greedy import backward_path, forward_path
from regress.selection.validation import in_folds, unseen_rows

METHODS = ("exhaustive", "forward", "backward")


class Subset(NamedTuple):
    """One model of a path."""

    terms: Bools
    rss: float
    df_residual: int
    measures: Measures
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
            for terms, (columns, solution, rss, df, _) in self._search():
                advance(1)
                if terms.sum() <= self.max_size and df > 0:
                    vector = np.zeros(candidates.solution.width + 1)
                    vector[np.append(columns, -1)] = solution.residual_vector()
                    measures = gaussian_measures(solution, rss, candidates.sample.tally)
                    self.subsets.append(Subset(terms, rss, df, measures, vector))
        self.subsets.sort(key=lambda subset: subset.terms.sum())
        if not self.subsets:
            raise DataError("there are too few rows to compare any models.")

    def _search(self) -> Iterable[tuple[Bools, Submodel]]:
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
        whole = candidates.submodels.whole
        variance = quotient(whole.deviance, whole.df_residual)
        labels = [candidates.label(i) for i in range(len(candidates.terms))]
        rows = [
            {
                "terms": tuple(compress(labels, terms)),
                "rss": rss,
                "r_squared": measures.r_squared(df),
                "adj_r_squared": measures.adj_r_squared(df),
                "cp": quotient(rss, variance) + n - 2 * df,
                "aic": measures.aic,
                "bic": measures.bic,
            }
            for terms, rss, df, measures, _ in self.subsets
        ]
        return pd.DataFrame(rows, pd.RangeIndex(len(rows), name="size"))

    def fit(self, size: int) -> Fit:
        """Fit the model of one size."""
        subset = self.subsets[whole_number("size", size, most=len(self.subsets) - 1)]
        return self.candidates.model(np.flatnonzero(subset.terms))

    def validated(self, folds: object, seed: object) -> pd.Series:
        """Return each size's cross-validated error, with the whole search repeated in each fold."""
        estimator, scope = self.candidates.estimator, self.candidates.spec.bindings.scope()

        def trial(request: Request, training: Dataset, held_out: Dataset) -> Floats:
            trained = Candidates(estimator, estimator.design(request, training, scope))
            subsets = Path(trained, self.method, self.max_size).subsets
            matrix = unseen_rows(trained.spec, held_out).matrix(trained.layout)
            return times(
                matrix, trained.solution.shift, np.transpose([each.vector for each in subsets])
            )

        assigned, residuals = in_folds(self.candidates.design, folds, seed, trial)
        errors = assigned.mean(residuals**2)[: len(self.subsets)]
        return pd.Series(errors, pd.RangeIndex(len(errors), name="size"), name="cv")
