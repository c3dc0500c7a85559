"""Grouped data, and mixed models written out with dense matrices."""

import numpy as np
import pandas as pd
from scipy import linalg

import regress as rg

# Each formula's random terms, as columns and factor, in the order of `variances`.
STRUCTURES = {
    "(1 | a)": [("1", "a")],
    "(x | a)": [("x", "a")],
    "(x || a)": [("1", "a"), ("0 + x", "a")],
    "(0 + f | a)": [("0 + f", "a")],
    "(1 | a/b)": [("1", "b:a"), ("1", "a")],
    "(z | a:b) + (x | a)": [("z", "a:b"), ("x", "a")],
    "(1 | a) + (1 | item)": [("1", "a"), ("1", "item")],
    "(1 | a:b) + (x | a) + (z | item)": [("1", "a:b"), ("x", "a"), ("z", "item")],
}


def grouped(n=260, seed=2):
    random = np.random.default_rng(seed)
    a, b, f, item = random.integers([[12], [3], [3], [7]], size=(4, n))
    (x, z), effects = random.normal(size=(2, n)), random.normal(size=(7, 36))
    y = x + 0.5 * f + 1.5 * effects[0, a] + 0.7 * effects[1, a] * x + effects[2, 3 * a + b]
    y += effects[3, item] + (effects[4, item] + effects[5, 3 * a + b]) * z / 2
    y += 1.5 * effects[6, 3 * a + f] + random.normal(size=n)
    labels = {"a": a, "b": b, "f": np.array(list("uvw"))[f], "item": item}
    return pd.DataFrame({"y": y, "x": x + 1, "z": z, "w": random.uniform(0.5, 2, n), **labels})


DATA = grouped()


class Dense:
    """A model whose parameters are the entries of `variances`, the residual one last."""

    def __init__(self, fixed, structure, data=DATA, weights=None):
        self.x, self.y = rg.model_matrix(fixed, data).to_numpy(), data.y.to_numpy()
        self.weights = np.ones(len(data)) if weights is None else data[weights].to_numpy()
        self.terms = []
        for columns, factor in STRUCTURES[structure]:
            dummies = pd.get_dummies(data.groupby(factor.split(":")).ngroup()).to_numpy(float)
            own = rg.model_matrix(f"~ {columns}", data).to_numpy()
            self.terms.append(np.einsum("na,nj->naj", own, dummies))
        self.z = np.hstack([each.reshape(len(data), -1) for each in self.terms])

    def prior(self, parameters):
        blocks, left = [], list(parameters)
        for _, size, levels in (each.shape for each in self.terms):
            own = np.diag([left.pop(0) for _ in range(size)])
            for i, j in zip(*np.triu_indices(size, 1), strict=True):
                own[i, j] = own[j, i] = left.pop(0)
            blocks.append(np.kron(own, np.eye(levels)))
        return linalg.block_diag(*blocks)

    def solve(self, parameters):
        """Return the inverse of the rows' covariance, the coefficients, and their covariance."""
        noise = np.diag(parameters[-1] / self.weights)
        inverse = np.linalg.inv(self.z @ self.prior(parameters) @ self.z.T + noise)
        covariance = np.linalg.inv(self.x.T @ inverse @ self.x)
        return inverse, covariance @ self.x.T @ inverse @ self.y, covariance

    def criterion(self, parameters, reml):
        inverse, beta, covariance = self.solve(parameters)
        left, count = self.y - self.x @ beta, len(self.y) - reml * len(beta)
        logs = np.linalg.slogdet(inverse)[1] + reml * np.linalg.slogdet(covariance)[1]
        return left @ inverse @ left - logs + count * np.log(2 * np.pi)

    def predictions(self, parameters):
        """Return each row's mean and the variance of its error, from Henderson's equations."""
        both, prior = np.hstack([self.x, self.z]), self.prior(parameters)
        penalty = linalg.block_diag(np.zeros((self.x.shape[1],) * 2), np.linalg.inv(prior))
        weighted = both.T * self.weights / parameters[-1]
        covariance = np.linalg.inv(weighted @ both + penalty)
        return both @ covariance @ weighted @ self.y, ((both @ covariance) * both).sum(axis=1)

    def df(self, variance, parameters, reml):
        """Return Satterthwaite's df of a function of the parameters, by differences."""
        hessian = slopes(lambda p: slopes(lambda q: self.criterion(q, reml), p), parameters)
        gradient = slopes(variance, parameters)
        return variance(parameters) ** 2 / (gradient * np.linalg.solve(hessian, gradient)).sum(0)


def slopes(function, at, step=2e-4):
    return np.array(
        [(function(at + h) - function(at - h)) / (2 * step) for h in step * np.eye(len(at))]
    )
