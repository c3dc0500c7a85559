"""Whether the square of some predictor, or of the linear predictor, would improve a fit."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regress.design.rows import Rows
from regress.diagnostics import auxiliary
from regress.diagnostics.diagnoses import Diagnosis, call, p_text
from regress.estimators.fit import Fit
from regress.formula.syntax import Node
from regress.formula.terms import enclosed
from regress.linalg.arrays import Floats
from regress.tails import Significance
from regress.transforms.bindings import columns_read

_MOST_CURVES = 200
_MOST_SMOOTHS = 3

# Given the degrees of freedom and the sum of squares that some columns would add, test them.
Test = Callable[[int, float], Significance]


class Curvature(NamedTuple):
    """Tests of added columns. One that the model already spans is absent."""

    fit: Fit
    squares: dict[Node, Significance]  # of each numeric predictor
    powers: Significance | None  # of the linear predictor

    @classmethod
    def of(cls, fit: Fit, rows: Rows, powers: int, test: Test) -> "Curvature":
        """Try each square, and the first one or two `powers` above the first."""
        variables = fit.spec.terms.variables
        alone = [term[0] for term in fit.spec.terms.terms if len(term) == 1]
        keys = [key for key in alone if key not in fit.spec.factors and rows.values[key].ndim == 1]
        keys = keys[:_MOST_CURVES]
        left = auxiliary.leftover(fit, rows, _columns(fit, rows, keys))

        def tested(at: slice) -> Significance | None:
            df, squares = left.explained(at)
            return test(df, squares) if 0 < df < fit.df_residual else None

        squares = {variables[key]: tested(slice(i, i + 1)) for i, key in enumerate(keys, 2)}
        tests = {node: each for node, each in squares.items() if each}
        return cls(fit, tests, tested(slice(powers)))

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
        evidence += self.gam_hint([worst])
        cure = call("fit.update", f". ~ . + {square_of(worst).label}")
        return Diagnosis(True, evidence, [node.label for node in curved], cure)

    def gam_hint(self, nodes: Iterable[Node]) -> str:
        """Return a clause that offers smooths of the numbers in some variables, if a gam can."""
        spec = self.fit.spec
        labels = spec.reads.labels
        names = [name for name in columns_read(nodes, spec.bindings) if name not in labels]
        typical = self.fit.typical
        names = [name for name in names if not (typical and typical.numbers[name].pair)]
        if not names or self.fit.estimator.name not in ("lm", "glm"):
            return ""
        smooths = [Node("call", "s", (Node("name", name),), ("",)).label for name in names]
        shown = " + ".join(smooths[:_MOST_SMOOTHS] + ["..."] * (len(names) > _MOST_SMOOTHS))
        return f"; rg.gam() finds the shape, with {shown}"


def square_of(node: Node) -> Node:
    """Return the term that adds a variable's square."""
    base = replace(node, kind="group", text="", tags=()) if node.function == "I" else enclosed(node)
    return Node("call", "I", (Node("chain", args=(base, Node("number", "2")), tags=("^",)),), ("",))


def _columns(fit: Fit, rows: Rows, keys: list[str]) -> Callable[[slice], Floats]:
    powers = auxiliary.fitted_powers(fit, rows)
    shifts = {term.term: fit.predictor.shift[term.start] for term in fit.layout.terms}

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
