"""Independent answers, from the whole model matrix and general-purpose solvers."""

from fractions import Fraction

import numpy as np
from scipy import linalg, optimize


def separated_rows(matrix, sides):
    """Say which rows some direction moves to their `sides`, moving no others: linear programs."""
    basis = linalg.orth(matrix / np.maximum(np.abs(matrix).max(axis=0), 1e-300), 1e-10)
    if (fixed := sides == 0).any():
        _, sizes, turned = np.linalg.svd(basis[fixed])
        basis = basis @ turned[np.count_nonzero(sizes > 1e-9) :].T
    moves, separated = basis * sides[:, None], np.zeros(len(matrix), bool)
    moves[np.abs(moves) < 1e-11] = 0
    while moves.size and len(rest := moves[~separated]):
        strict = {"bounds": (-1, 1), "options": {"primal_feasibility_tolerance": 1e-10}}
        direction = optimize.linprog(-rest.sum(axis=0), -rest, np.zeros(len(rest)), **strict).x
        if not (more := ~separated & (moves @ direction > 1e-6)).any():
            break
        separated |= more
    return separated


def exact_coefficients(x, y):
    """Solve the normal equations in rational arithmetic."""
    table = np.vectorize(Fraction, otypes=[object])(np.column_stack([x, y]))
    system = table[:, :-1].T @ table
    for j in range(len(system)):
        system[j] /= system[j, j]
        for i in range(len(system)):
            if i != j:
                system[i] -= system[i, j] * system[j]
    return system[:, -1].astype(float)
