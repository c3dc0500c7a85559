"""Refuse random terms whose variances the data cannot tell apart.

The covariance of the rows is a sum of known matrices V_a, each times a variance or a covariance.
Those are identified just when the matrices stay independent once X is projected out, that is, when
the information tr(P V_a P V_b) is not singular (Rao and Kleffe 1988, section 4.2).
"""

import numpy as np

from regress.design.spec import Spec
from regress.errors import DataError
from regress.estimators.mixed.covariances import Covariances
from regress.estimators.mixed.criterion import Criterion
from regress.estimators.mixed.problem import MixedProblem
from regress.estimators.mixed.standardization import term_label
from regress.linalg.arrays import Floats
from regress.linalg.elimination import bordered, flat

_LEAST_INFORMATION = 1e-10


def refuse_unidentified(spec: Spec, problem: MixedProblem, residual: bool = True) -> None:
    """Name the terms in any dependence, which may be with a `residual` variance."""
    standardization = problem.standardization
    starts = [np.eye(len(term.scales)) for term in standardization.terms]
    covariances = Covariances.of(standardization, starts)
    information, scales = _information(problem, covariances)
    if not residual:  # it is known, and so independent of the others
        information[-1, :-1] = information[:-1, -1] = 0
    least, axes = np.linalg.eigh(information / scales / scales[:, None])
    if least[0] > _LEAST_INFORMATION:
        return
    owners, alone = np.array(covariances.terms), information.diagonal() / scales**2
    for t in range(len(starts)):
        if alone[:-1][owners == t].max() <= _LEAST_INFORMATION:
            raise DataError(
                f"the fixed terms already fit all that {term_label(spec, t)} could, which leaves "
                "its variance unknown. Make the groups fixed or random, not both."
            )
    mixture = axes[:, 0] / scales
    mixture[:-1] += mixture[-1] * covariances.diagonal / 2  # the last matrix is V, not I
    involved = np.abs(mixture * scales) > 1e-4
    labels = [term_label(spec, t) for t in np.unique(owners[involved[:-1]])]
    raise DataError(_message(labels, residual=bool(involved[-1])))


def _information(problem: MixedProblem, covariances: Covariances) -> tuple[Floats, Floats]:
    """Return the information, with V as a last matrix, and the size of each matrix."""
    roots = covariances.roots(covariances.diagonal.astype(float))
    criterion, directions = Criterion(problem, reml=True), covariances.directions(roots)
    found = criterion.at(roots).derivatives(directions, of_y=False)
    slopes, scales = [], []
    for f, own in enumerate(directions):
        slopes += [*flat(own) @ (found.expected[f] - found.observed[f]).ravel()]
        size = found.expected[f].trace() / len(roots[f]) / problem.standardization.levels[f] ** 0.5
        scales += [size] * len(own)
    whole = bordered(-found.hessian, np.array([slopes]).T, np.array([[criterion.count]]))
    return whole, np.array([*scales, criterion.count**0.5])


def _message(labels: list[str], residual: bool) -> str:
    terms = " and ".join(labels)
    if residual:
        return (
            f"the variances of {terms} cannot be told from the residual variance: the groups have "
            "too few rows, or the fixed terms use them up. Drop a random term, or its slopes."
        )
    if len(labels) > 1:
        return (
            f"the variances of {terms} cannot be told apart: the terms have the same groups, and "
            "a column in common or one that is constant within them. Keep one. For a factor f, "
            "write (f | g), or (1 | g/f)."
        )
    return (
        f"the data cannot identify the variances of {terms}: a slope needs a variable that varies "
        "within the groups, and more groups than the fixed terms use up. Leave that slope out."
    )
