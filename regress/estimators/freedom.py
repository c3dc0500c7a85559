"""Degrees of freedom for tests: one number, or a function of what is tested."""

from typing import NamedTuple, TypeAlias

import numpy as np

from regress.linalg.arrays import Floats, quotient

_FEW_CLUSTERS = 30


class Satterthwaite(NamedTuple):
    """The df of the chi-squared that has the mean and variance of an estimated variance.

    For a combination c of a fit's coordinates, with that variance v = c'N c,

        df = 2 E(v)² / var(v) = (c'N c)² / sum over k of (c'M_k c)²      (Satterthwaite 1946).

    In a mixed model the M_k are derivatives by the variance parameters. For clustered errors they
    give Bell and McCaffrey's (2002) df, and there is one for each pair of different clusters too.
    Those are too many to hold, and are left as L_g'J L_h, where J holds signs.
    """

    variance: Floats  # N
    forms: Floats  # each M_k, along the first axis
    links: Floats = np.empty((0, 0, 0))  # each L_g
    signs: Floats = np.empty(0)

    def within(self, basis: Floats) -> "Satterthwaite":
        """Return the same for combinations of the columns of a `basis`."""
        variance, forms = (basis.T @ each @ basis for each in self[:2])
        links = self.links @ basis if len(self.links) else self.links
        return Satterthwaite(variance, forms, links, self.signs)

    def of(self, combinations: Floats) -> Floats:
        """Return the df of each column."""
        spread = np.zeros(combinations.shape[1])
        for form in self.forms:
            spread += np.einsum("ij,ij->j", combinations, form @ combinations) ** 2
        if len(self.links):
            spread += [self._between(each[:, None]) / 2 for each in combinations.T]
        means = np.einsum("ij,ij->j", combinations, self.variance @ combinations)
        return quotient(means**2, spread)

    def _between(self, combinations: Floats) -> float:
        """Sum tr(P P) + tr(P)² over the pairs of different clusters, for P = C'L_g'J L_h C."""
        linked = self.links @ combinations
        (count, width, _), signed = linked.shape, linked * self.signs[:, None]
        if count <= max(_FEW_CLUSTERS, width):  # pair by pair, since a difference may cancel
            return 2 * sum(_traces(linked[g].T @ signed[:g]) for g in range(1, count))
        gram = np.tensordot(linked, linked, (0, 0))
        every = np.einsum("ksLt,ksLt->kL", gram, gram + gram.transpose(0, 3, 2, 1))
        return float(self.signs @ every @ self.signs) - _traces(linked.swapaxes(1, 2) @ signed)

    def _hotelling(self, combinations: Floats) -> float:
        """Return n - q + 1, where a Wishart on n df varies as much as the q columns' covariance.

        That is the HTZ test of Pustejovsky and Tipton (2018), which no recoding changes.
        """
        basis, q = np.linalg.qr(combinations).Q, combinations.shape[1]
        values, vectors = np.linalg.eigh(basis.T @ self.variance @ basis)
        if not (0 < q < len(self.links) and values[0] > 1e-12 * values[-1]):
            return np.nan
        white = basis @ vectors / np.sqrt(values)
        df = q * (q + 1) / (_traces(white.T @ self.forms @ white) + self._between(white)) - q + 1
        return df if df > 0 else np.nan

    def joint(self, combinations: Floats) -> float:
        """Return the denominator df of the F test of all the columns (Fai and Cornelius 1996).

        F is the mean of q independent t², and this df gives it their mean: 2 E / (E - q), where
        E is the sum of df / (df - 2). Clustered errors take Hotelling's df instead.
        """
        if len(self.links):
            return self._hotelling(combinations)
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


def joint_scale(freedom: Freedom, combinations: Floats) -> float:
    """Return what multiplies the Wald statistic of that test: one, unless it is Hotelling's T²."""
    if not (
        isinstance(freedom, Satterthwaite) and len(freedom.links) and combinations.shape[1] > 1
    ):
        return 1.0
    df = freedom.joint(combinations)
    return df / (df + combinations.shape[1] - 1)


def _traces(stack: Floats) -> float:
    return float(np.einsum("gst,gts", stack, stack) + np.sum(np.einsum("gss->g", stack) ** 2))
