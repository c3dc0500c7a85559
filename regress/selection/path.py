"""A model of each size, and the criteria by which to choose among them."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.data.dataset import Dataset
from regress.design.build import Design
from regress.design.resamples import resample
from regress.design.rows import Rows
from regress.design.spec import Request
from regress.errors import DataError
from regress.estimators.fit import Fit
from regress.estimators.measures import squares_measures
from regress.labels import index_of
from regress.linalg.arrays import Bools, Floats, Ints, quotient
from regress.linalg.blocks import times
from regress.options import one_of, whole_number
from regress.progress import progress
from regress.selection.candidates import Candidates
from regress.selection.exhaustive import best_subsets
from regress.selection.greedy import backward_path, forward_path
from regress.selection.validation import in_folds, in_lone_levels, predictable, unseen_rows

METHODS = ("exhaustive", "forward", "backward")

_COLUMNS = "terms", "rss", "r_squared", "adj_r_squared", "cp", "aic", "bic"


class Subset(NamedTuple):
    """One model of a path."""

    terms: Bools
    rss: float
    rank: int


class Path:
    """The result of one search: a subset of each size, from 0."""

    def __init__(self, candidates: Candidates, method: str, max_size: int | None) -> None:
        self.candidates, self.method = candidates, one_of("method", method, METHODS)
        self.max_size = count = len(candidates.terms)
        if max_size is not None:
            self.max_size = min(whole_number("max_size", max_size), count)
        self.subsets: list[Subset] = []
        with progress("subsets", count) as advance:
            for subset in self._search():
                advance(1)
                if (
                    subset.rank < candidates.nobs
                    and np.count_nonzero(subset.terms) <= self.max_size
                ):
                    self.subsets.append(subset)
        self.subsets.sort(key=lambda subset: np.count_nonzero(subset.terms))
        if not self.subsets:
            raise DataError("there are too few rows to compare any models.")

    def _search(self) -> Iterable[Subset]:
        candidates = self.candidates
        if self.method == "exhaustive":
            ranks, squares = candidates.fits(best := best_subsets(candidates, self.max_size))
            return map(Subset, best, squares.tolist(), ranks.tolist())
        if self.method == "backward" and candidates.solution.rank >= candidates.nobs:
            raise DataError(
                'backward selection needs more rows than columns. Use method="forward".'
            )
        forward = self.method == "forward"
        path = forward_path(candidates, self.max_size) if forward else backward_path(candidates)
        return (Subset(terms, model.deviance, model.rank) for terms, model in path)

    def table(self) -> pd.DataFrame:
        """Return the terms and the criteria of each size. Cp uses the full model's variance."""
        candidates = self.candidates
        n, whole = candidates.nobs, candidates.submodels.whole
        variance, null = quotient(whole.deviance, whole.df_residual), self.subsets[0].rss
        labels = [candidates.label(i) for i in range(len(candidates.terms))]
        terms, rows = np.empty(len(self.subsets), dtype=object), []
        for size, (chosen, rss, rank) in enumerate(self.subsets):
            terms[size], df = tuple(compress(labels, chosen.tolist())), n - rank
            own = squares_measures(
                null - rss, rss, rank, bool(candidates.base.any()), candidates.sample.tally
            )
            cp = quotient(rss, variance) + n - 2 * df
            rows.append([rss, own.r_squared(df), own.adj_r_squared(df), cp, own.aic, own.bic])
        table = pd.DataFrame(dict(enumerate([terms, *np.array(rows).T])), copy=False)
        table.columns, table.index.name = index_of(_COLUMNS), "size"
        return table

    def fit(self, size: int) -> Fit:
        """Fit the model of one size."""
        subset = self.subsets[whole_number("size", size, most=len(self.subsets) - 1)]
        return self.candidates.model(np.flatnonzero(subset.terms))

    def validated(self, folds: object, seed: object) -> pd.Series:
        """Return each size's cross-validated error, with the whole search repeated in each fold."""
        estimator, design = self.candidates.estimator, self.candidates.design
        scope = design.spec.bindings.scope()

        def trial(request: Request, training: Dataset, held_out: Dataset) -> tuple[Ints, Floats]:
            trained = estimator.design(request, training, scope)
            rows = unseen_rows(trained.spec, held_out)
            return rows.positions, self._residuals(trained, rows)

        def in_own_columns(out: Bools) -> Floats:
            rows, trained = design.sample.rows("cross-validation"), (~out).astype(np.intp)
            found = self._residuals(resample(design, trained), rows.take(np.flatnonzero(out)))
            found[in_lone_levels(design.spec, rows, out)[out]] = np.nan
            return found

        assigned, residuals = in_folds(design, folds, seed, trial, in_own_columns)
        known, _ = predictable(self.candidates.spec, assigned.rows, residuals)
        errors = assigned.take(known).mean(residuals[known] ** 2)[: len(self.subsets)]
        return pd.Series(errors, pd.RangeIndex(len(errors), name="size"), name="cv")

    def _residuals(self, training: Design, rows: Rows) -> Floats:
        """Repeat the search on `training`, and return the residuals of `rows` for each size."""
        trained = Candidates(self.candidates.estimator, training)
        subsets = Path(trained, self.method, self.max_size).subsets
        vectors = np.zeros((len(subsets), trained.solution.width + 1))
        for vector, subset in zip(vectors, subsets, strict=True):
            model = trained.solve(subset.terms)
            vector[np.append(model.columns, -1)] = model.solution.residual_vector()
        return times(rows.matrix(trained.layout), trained.solution.shift, vectors.T)
