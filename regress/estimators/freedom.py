"""Degrees of freedom for tests: one number, or a function of what is tested."""

from typing import NamedTuple, TypeAlias

import numpy as np

from regress.linalg.arrays import Floats, quotient


class Satterthwaite(NamedTuple):
    """The df of the chi-squared that has the mean and variance of an estimated variance.

    For a combination c of a fit's coordinates, with that variance v = c'N c,

        df = 2 E(v)² / var(v) = (c'N c)² / sum over k of (c'M_k c)²      (Satterthwaite 1946).

    In a mixed model the M_k are derivatives by the variance parameters. For clustered errors they
    give Bell and McCaffrey's (2002) df.
    """

    variance: Floats  # N
    forms: Floats  # each M_k, along the first axis

    def of(self, combinations: Floats) -> Floats:
        """Return the df of each column."""
        spread = np.zeros(combinations.shape[1])
        for form in self.forms:
            spread += np.einsum("ij,ij->j", combinations, form @ combinations) ** 2
        means = np.einsum("ij,ij->j", combinations, self.variance @ combinations)
        return quotient(means**2, spread)

    def joint(self, combinations: Floats) -> float:
        """Return the denominator df of the F test of all the columns (Fai and Cornelius 1996).

        F is the mean of q independent t², and this df gives it their mean: 2 E / (E - q), where
        E is the sum of df / (df - 2).
        """
        turned = np.linalg.eigh(combinations.T @ self.variance @ combinations)[1]
        each = self.of(combinations @ turned)
        if len(each) < 2 or np.allclose(each, each[0], rtol=1e-8, atol=0):
            return float(each[0]) if len(each) else np.nan
        if each.min() <= 2:  # a t² has no mean
            return 2.0
        return float(2 + len(each) / np.sum(1 / (each - 2)))


Freedom: TypeAlias = float | Satterthwaite  # infinite for z and chi-squared tests


def df_of(freedom: Freedom, combinations: Floats) -> Floats | float:
    """Return the df of each combination of the coordinates, or the one df of them all."""
    return freedom.of(combinations) if isinstance(freedom, Satterthwaite) else freedom


def joint_df(freedom: Freedom, combinations: Floats) -> float:
    """Return the denominator df of a test of them all."""
    return freedom.joint(combinations) if isinstance(freedom, Satterthwaite) else freedom
