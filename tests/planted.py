"""Clean data, and the same data with one of the problems that check() looks for."""

import numpy as np
import pandas as pd

import regress as rg

CLEAN_FORMULAS = ("y ~ a + b + c", "y ~ a * b + I(a^2) + c + g", "y ~ a + log(exp_b) + c")


def base(random, n):
    """Two normal predictors with correlation 0.3, a uniform one, a factor and normal errors."""
    a, b, e = random.normal(size=(3, n))
    b = 0.3 * a + 0.95 * b
    g = pd.Categorical.from_codes(random.permutation(n) % 3, list("pqr"))
    return {"a": a, "b": b, "c": random.uniform(0, 4, n), "g": g, "exp_b": np.exp(b), "e": e}


def flagged(data, formula=CLEAN_FORMULAS[0]):
    return (
        rg.lm(formula, data | {"y": data["a"] + data["b"] + data["c"] + data["e"]}).check().flagged
    )


def _at_first(values, value):
    return np.append(value, values[1:])


PROBLEMS = {
    "Non-linearity": lambda d: {"e": d["e"] + 0.5 * d["a"] ** 2},
    "Correlated errors": lambda d: {"e": np.convolve(d["e"], 0.6 ** np.arange(20))[: len(d["e"])]},
    "Non-constant variance": lambda d: {"e": d["e"] * np.exp(0.6 * d["c"])},
    "Outliers": lambda d: {"e": _at_first(d["e"], 7)},
    "High leverage": lambda d: {"a": _at_first(d["a"], 10)},
    "Collinearity": lambda d: {"b": d["a"] + 0.25 * d["b"]},
}
