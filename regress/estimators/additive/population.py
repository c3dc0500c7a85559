"""An additive model without its random effects, whose means and effects are the population's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regress.design.layout import Layout, TermColumns
from regress.design.rows import Rows
from regress.design.spec import Spec
from regress.estimators.fit import Fit
from regress.estimators.freedom import Freedom, Satterthwaite
from regress.estimators.links import InverseLink
from regress.estimators.mean import MeanFunction
from regress.estimators.predictor import Predictor
from regress.formula.smooths import covariates_of, is_smooth
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats, Ints, triangle_of
from regress.linalg.blocks import times
from regress.linalg.solution import Solution, from_triangle
from regress.transforms.bindings import columns_in


@dataclass(frozen=True, eq=False, kw_only=True)
class _WithGroups(Predictor):
    """Adds the effects of each row's groups, as known."""

    random: Layout
    effects: Floats

    def linear(self, rows: Rows) -> Floats:
        return super().linear(rows) + self._own(rows)

    def other_slope(self, rows: Rows, key: str) -> Floats:
        without = replace(rows, values={**rows.values, key: 0 * rows.values[key]})
        return self._own(rows) - self._own(without)

    def _own(self, rows: Rows) -> Floats:
        return times(rows.matrix(self.random), 0 * self.effects, self.effects)


@dataclass(frozen=True, eq=False, kw_only=True)
class PopulationFit(Fit):
    """The other terms of a `whole` fit. Their errors allow for its `random` ones, as lmer's do."""

    whole: Fit
    random: Sequence[TermColumns]

    claims = frozenset(["errors", "mean errors", "prediction intervals"])
    has_random_effects = True

    @classmethod
    def of(cls, whole: Fit, random: Sequence[TermColumns], penalty: Floats) -> "PopulationFit":
        """Integrate some terms out of a fit, whose columns have this `penalty`."""
        spec, columns = _without(whole.spec, random), _columns(random)
        solution, meat = _marginal(whole.solution, columns), whole.meat
        if meat is not None and meat.given is not None:
            at = np.flatnonzero(~np.isin(whole.estimates.kept, columns))
            given, factor = meat.given[np.ix_(at, at)], solution.to_coordinates()
            meat = meat._replace(matrix=factor @ given @ factor.T, given=given)
        return cls(
            spec=spec, sample=whole.sample, estimator=whole.estimator, estimates=solution,
            df_residual=whole.df_residual, dispersion=whole.dispersion, meat=meat,
            df_tests=_freedom(whole, random, penalty, solution), recorded=_recorded(whole, spec),
            whole=whole, random=random,
        )  # fmt: skip

    @property
    def family(self) -> str:
        return self.whole.family

    @property
    def link(self) -> InverseLink:
        return self.whole.link

    @property
    def averaged_mean(self) -> MeanFunction:
        """Through a link, the groups' effects do not average out, so each row keeps its own."""
        if self.link.is_identity:
            return self.mean_function
        effects = self.whole.predictor.coefficients[np.append(_columns(self.random), -1)]
        own = self.parameters, self.estimates, self.link
        predictor = _WithGroups(*own, random=Layout.of(self.random), effects=effects)
        return self.mean_function._replace(predictor=predictor)


def names_groups(spec: Spec, term: TermColumns, asked: Collection[str]) -> bool:
    """Say whether some names, of columns or variables, cover all the factors of a random term."""
    for node in (spec.terms.variables[key] for key in term.keys if key in spec.factors):
        factor = covariates_of(node)[0] if is_smooth(node) else node
        if {node.label, factor.label, *columns_in(factor, spec.bindings)}.isdisjoint(asked):
            return False
    return True


def _columns(terms: Sequence[TermColumns]) -> Ints:
    return np.concatenate([term.columns for term in terms])


def _without(spec: Spec, random: Sequence[TermColumns]) -> Spec:
    """The numbers of random slopes stay, so that they move with the predictors that they read."""
    gone = {term.term for term in random}
    keys = {key for term in spec.layout.terms if term.term not in gone for key in term.keys}
    nodes = spec.terms.variables
    read = {name for key in keys for name in columns_in(nodes[key], spec.bindings)}
    keys |= {
        key
        for key, node in nodes.items()
        if key not in spec.factors and read.issuperset(columns_in(node, spec.bindings))
    }
    terms = replace(
        spec.terms,
        written=tuple(term for term in spec.terms.written if term not in gone),
        variables=FrozenDict({key: node for key, node in nodes.items() if key in keys}),
    )
    variables = FrozenDict({key: spec.variables[key] for key in terms.variables})
    return replace(spec, request=replace(spec.request, terms=terms), variables=variables)


def _marginal(solution: Solution, random: Ints) -> Solution:
    """With the `random` columns first, the rest of the triangle is their Schur complement's."""
    factor, rest = solution.augmented(), np.delete(np.arange(solution.width + 1), random)
    factor[0, random] += factor[0, 0] * solution.shift[random]
    triangle = triangle_of(factor[:, np.append(random, rest)])[len(random) :, len(random) :]
    return from_triangle(triangle, solution.shift[rest], solution.noise[rest], solution.intercept)


def _freedom(
    whole: Fit, random: Sequence[TermColumns], penalty: Floats, marginal: Solution
) -> Freedom:
    """Return Satterthwaite's df if the dispersion is estimated, taking the variances as unrelated.

    Of a variance w'V w, a term with the penalty S accounts for w'V S V w. That is known as well as
    the term's own variance, on tr(F F) df, where F is its block of I - V S.
    """
    if whole.df_tests == np.inf or not whole.df_residual > 0:
        return whole.df_tests
    kept, root = whole.estimates.kept, whole.estimates.root
    coordinates = marginal.to_coordinates() @ root[~np.isin(kept, _columns(random))]
    forms, rest = [], np.eye(marginal.rank)
    for term in random:
        rows = root[np.isin(kept, term.columns)] * np.sqrt(penalty[term.columns])[:, None]
        share = (cross := coordinates @ rows.T) @ cross.T
        forms.append(share / np.linalg.norm(np.eye(len(rows)) - rows @ rows.T).clip(1e-8))
        rest -= share
    return Satterthwaite(np.eye(marginal.rank), np.array([*forms, rest / whole.df_residual**0.5]))


def _recorded(whole: Fit, spec: Spec) -> Mapping[str, Any]:
    """Forget the groups' levels, and so their nests, in the typical values of a saved fit."""
    if not whole.recorded:
        return whole.recorded
    if typical := whole.typical:
        own = spec.reads.predictors
        typical = typical._replace(levels={n: v for n, v in typical.levels.items() if n in own})
    return {**whole.recorded, "typical": typical, "unidentified": None}
