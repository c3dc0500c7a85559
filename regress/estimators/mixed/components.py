"""The variances of the random terms, and their effects, under lme4's names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg

from regress.data.column import labels_of
from regress.design.groups import in_order, shown_levels
from regress.design.spec import Spec
from regress.estimators.mixed.random_effects import RandomEffects
from regress.estimators.mixed.standardization import Standardization, term_label, term_names
from regress.formula.syntax import Node, chain
from regress.linalg.arrays import Floats, quotient


class Component(NamedTuple):
    """One random term's covariance."""

    term: int  # as they are written
    factor: str
    group: str  # the factor's label, numbered if it has several terms
    levels: int
    names: Sequence[str]
    covariance: Floats
    root: Floats  # of the covariance of its standardized effects
    scales: Floats  # times those effects, gives the ones as written

    @property
    def deviations(self) -> Floats:
        """The standard deviations."""
        return np.sqrt(self.covariance.diagonal())

    @property
    def correlations(self) -> Floats:
        """NaN where a variance is zero."""
        return np.clip(quotient(self.covariance, np.outer(self.deviations, self.deviations)), -1, 1)

    @property
    def is_singular(self) -> bool:
        """Whether some combination of its effects does not vary."""
        return not self.root.diagonal().all()

    @property
    def entries(self) -> list[tuple[int, int]]:
        """The variances, and then the covariances."""
        own = range(len(self.names))
        return [*zip(own, own, strict=True), *combinations(own, 2)]


def components_of(
    spec: Spec, standardization: Standardization, roots: Sequence[Floats], dispersion: float
) -> list[Component]:
    """Return the terms in lme4's order: by their numbers of levels, downwards."""
    seen, found = Counter[str](), []
    for t, (f, at, scales) in enumerate(standardization.terms):
        label = spec.random[standardization.order[f]].label
        root = roots[f][at, at] * dispersion**0.5
        group, half = f"{label}.{seen[label]}" if seen[label] else label, scales @ root
        levels, names = standardization.levels[f], term_names(spec, t)
        found.append(Component(t, label, group, levels, names, half @ half.T, root, scales))
        seen[label] += 1
    return sorted(found, key=lambda each: -each.levels)


def variance_table(components: Sequence[Component], residual: float | None) -> pd.DataFrame:
    """Return ``as.data.frame(VarCorr(fit))``."""
    rows: list[tuple[str, str | float, str | float, float, float]] = []
    for each in components:
        for i, j in each.entries:
            other = np.nan if i == j else each.names[j]
            sdcor = each.deviations[i] if i == j else each.correlations[i, j]
            rows.append((each.group, each.names[i], other, each.covariance[i, j], sdcor))
    if residual is not None:
        rows.append(("Residual", np.nan, np.nan, residual, residual**0.5))
    return pd.DataFrame(rows, columns=["grp", "var1", "var2", "vcov", "sdcor"])


def named_spreads(components: Sequence[Component]) -> dict[str, float]:
    """Return each standard deviation and correlation, under a name for a reader."""
    found = {}
    for each in components:
        for i, j in each.entries:
            if i == j:
                found[f"SD of {each.names[i]} by {each.factor}"] = float(each.deviations[i])
            else:
                name = f"Corr. of {each.names[i]}, {each.names[j]} by {each.factor}"
                found[name] = float(each.correlations[i, j])
    return found


def effect_tables(
    spec: Spec,
    components: Sequence[Component],
    random: RandomEffects,
    dispersion: float | None = None,
) -> dict[str, pd.DataFrame]:
    """Return each factor's effects by level; with a `dispersion`, their conditional errors."""
    tables, factors = {}, [each.label for each in spec.random]
    for label in dict.fromkeys(each.factor for each in components):
        own = [each for each in components if each.factor == label]
        if dispersion is None:
            values = np.vstack([random.of_term(each.term) for each in own])
        else:
            values = np.sqrt(
                dispersion * np.vstack([random.variances_of_term(e.term) for e in own])
            )
        order = in_order(levels := shown_levels(spec, factors.index(label)))
        names = [name for each in own for name in each.names]
        tables[label] = pd.DataFrame(values.T[order], _labels(levels[order]).rename(label), names)
    return tables


def simpler_formula(spec: Spec, components: Sequence[Component]) -> str:
    """Return the formula without each singular term, or without its least variable slope."""
    fixed = replace(spec.terms, bars=())
    kept = [_simpler_term(spec, each) for each in sorted(components, key=lambda each: each.term)]
    return " + ".join([fixed.restricted(fixed.terms).text, *filter(None, kept)])


def _simpler_term(spec: Spec, component: Component) -> str | None:
    if not component.is_singular:
        return term_label(spec, component.term)
    assert spec.request.grouped is not None
    columns = spec.request.grouped.terms[component.term].columns
    if len(component.names) == 1 or not component.root.any():
        return None
    unturned = linalg.rq(component.scales)[1] @ component.root  # a row for each column
    shares = (unturned**2).sum(axis=1)
    free = [
        each
        for each in spec.layout_of(columns).terms
        if not any(set(each.term) < set(other) for other in columns.terms)
    ]
    least = min(free, key=lambda each: shares[each.columns].mean())
    left = [columns.node(term) for term in columns.terms if term != least.term]
    left = left if columns.intercept or not left else [Node("number", "0"), *left]
    return f"({chain('+', left).label if left else 1} | {component.factor})"


def _labels(levels: pd.Index) -> pd.Index:
    """Name the cells of several factors as ``a:b``."""
    if not isinstance(levels, pd.MultiIndex):
        return levels
    pairs = zip(levels.levels, levels.codes, strict=True)
    parts = [np.array(labels_of(own.array), object)[codes] for own, codes in pairs]
    return pd.Index(list(map(":".join, zip(*parts, strict=True))))
