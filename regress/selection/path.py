"""A model of each size, and the criteria by which to choose among them."""

import math
from collections.abc import Iterable
from itertools import compress

import numpy as np
import pandas as pd

from regress.design.matrix import ModelMatrix
from regress.design.spec import Request
from regress.design.table import Table
from regress.errors import DataError
from regress.fit import Fit
from regress.goodness import Goodness, ratio
from regress.labels import index_of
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


class Path:
    """The result of one search."""

    def __init__(self, candidates: Candidates, method: str, max_size: int | None) -> None:
        self.candidates, self.method = candidates, one_of("method", method, METHODS)
        count = len(candidates.terms)
        self.max_size = (
            count if max_size is None else min(whole_number("max_size", max_size), count)
        )
        if method == "backward" and candidates.solution.rank >= candidates.nobs:
            raise DataError(
                'backward selection needs more rows than columns. Use method="forward".'
            )
        found: Iterable[tuple[Bools, Solution]]
        if method == "exhaustive":
            found = (
                (model, candidates.solve(model))
                for model in best_subsets(candidates, self.max_size)
            )
        else:
            found = (
                forward_path(candidates, self.max_size)
                if method == "forward"
                else backward_path(candidates)
            )
        self.models: list[Bools] = []
        self.fits: list[Goodness] = []
        self.vectors: list[
            Floats
        ] = []  # each gives a model's residuals from the candidates' columns
        with progress("subsets", count) as advance:
            for model, solution in found:
                advance(1)
                if model.sum() <= self.max_size and solution.rank < candidates.nobs:
                    self._add(model, solution)
        if method == "backward":
            self.models, self.fits, self.vectors = (
                self.models[::-1],
                self.fits[::-1],
                self.vectors[::-1],
            )

    def _add(self, model: Bools, solution: Solution) -> None:
        vector = np.zeros(self.candidates.solution.width + 1)
        vector[np.append(self.candidates.columns(model), -1)] = solution.residual_vector()
        self.models.append(model)
        self.fits.append(Goodness.of(solution, self.candidates.sample.tally))
        self.vectors.append(vector)

    def table(self) -> pd.DataFrame:
        """Return the terms and the criteria of each size. Cp uses the full model's variance."""
        n = self.candidates.nobs
        variance = Goodness.of(self.candidates.solution, self.candidates.sample.tally).variance
        values = [
            (
                fit.rss,
                fit.r_squared,
                fit.adj_r_squared,
                ratio(fit.rss, variance) + 2 * fit.rank - n,
                fit.information(2),
                fit.information(math.log(n)),
            )
            for fit in self.fits
        ]
        index = pd.RangeIndex(len(values), name="size")
        table = pd.DataFrame(
            np.array(values),
            index,
            index_of(["rss", "r_squared", "adj_r_squared", "cp", "aic", "bic"]),
        )
        labels = [self.candidates.label(i) for i in range(len(self.candidates.terms))]
        table.insert(
            0,
            "terms",
            pd.Series([tuple(compress(labels, model)) for model in self.models], index, object),
        )
        return table

    def fit(self, size: int) -> Fit:
        """Fit the model of one size."""
        return self.candidates.model(
            np.flatnonzero(self.models[whole_number("size", size, most=len(self.models) - 1)])
        )

    def validated(self, folds: object, seed: object) -> pd.Series:
        """Return each size's cross-validated error, with the whole search repeated in each fold."""
        scope = self.candidates.spec.memory.scope()

        def trial(request: Request, training: Table, held_out: Table) -> Floats:
            trained = candidates_of(request, training, scope)
            vectors = np.transpose(Path(trained, self.method, self.max_size).vectors)
            matrix = ModelMatrix.of(trained.layout, unseen_rows(trained.spec, held_out))
            return times(matrix, trained.solution.shift, vectors)

        errors = in_folds(self.candidates.spec, self.candidates.sample, folds, seed, trial).mse[
            : len(self.models)
        ]
        return pd.Series(errors, pd.RangeIndex(len(errors), name="size"), name="cv")
