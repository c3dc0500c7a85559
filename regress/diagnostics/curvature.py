"""Whether the square of some predictor, or of the linear predictor, would improve a fit."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regress.design.rows import Rows
from regress.diagnostics import auxiliary
from regress.diagnostics.diagnoses import Diagnosis, call, p_text
from regress.estimators.fit import Fit
from regress.formula.syntax import Node
from regress.linalg.arrays import Floats
from regress.tails import Significance

_MOST_CURVES = 200

# Given the degrees of freedom and the sum of squares that some columns would add, test them.
Test = Callable[[int, float], Significance]


class Curvature(NamedTuple):
    """Tests of added columns. One that the model already spans is absent."""

    squares: dict[Node, Significance]  # of each numeric predictor
    powers: Significance | None  # of the linear predictor

    @classmethod
    def of(cls, fit: Fit, rows: Rows, powers: int, test: Test) -> "Curvature":
        """Try each square, and the first one or two `powers` above the first."""
        variables = fit.spec.terms.variables
        keys = [
            key
            for key, *others in fit.spec.terms.terms
            if not others and key not in fit.spec.factors
        ]
        keys = [key for key in keys if rows.values[key].ndim == 1][:_MOST_CURVES]
        left = auxiliary.leftover(fit, rows, _columns(fit, rows, keys))
        added = [
            left.explained(at)
            for at in (slice(powers), *(slice(i + 2, i + 3) for i in range(len(keys))))
        ]
        first, *others = [
            test(df, squares) if 0 < df < fit.df_residual else None for df, squares in added
        ]
        return cls(
            {variables[key]: each for key, each in zip(keys, others, strict=True) if each}, first
        )

    def of_squares(self, alpha: float) -> Diagnosis:
        """Flag the predictors whose squares help, sharing `alpha` among them all."""
        tests = self.squares
        curved = [node for node in tests if tests[node].p_value < alpha / len(tests)]
        if not curved:
            return Diagnosis(
                False,
                "no square of a predictor helps" if tests else "the model already fits any curve",
            )
        worst, *_ = curved = sorted(curved, key=lambda node: -tests[node].statistic)
        evidence = f"square of {worst.label}: {p_text(tests[worst].p_value)}"
        cure = call("fit.update", f". ~ . + {_square(worst).label}")
        return Diagnosis(True, evidence, [node.label for node in curved], cure)


def _columns(fit: Fit, rows: Rows, keys: list[str]) -> Callable[[slice], Floats]:
    powers = auxiliary.fitted_powers(fit, rows)
    shifts = {term.term: fit.solution.shift[term.start] for term in fit.layout.terms}

    def columns(at: slice) -> Floats:
        block = np.empty((2 + len(keys), at.stop - at.start))
        block[:2] = powers(at)
        for row, key in zip(block[2:], keys, strict=True):
            np.subtract(rows.values[key][at], shifts[key,], out=row, dtype=float)
        block[2:] **= 2
        if rows.weights is not None:
            block[2:] *= np.sqrt(rows.weights[at])
        return block

    return columns


def _square(node: Node) -> Node:
    base = replace(node, kind="group", text="", tags=()) if node.function == "I" else node
    return Node("call", "I", (Node("chain", args=(base, Node("number", "2")), tags=("^",)),), ("",))
