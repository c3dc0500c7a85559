"""Refuse data for which a generalized linear mixed model has no estimates."""

import numpy as np

from regress.design.build import Design
from regress.design.spec import Spec
from regress.errors import DataError, quietly, warn
from regress.estimators.glm.estimator import Generalized, separation_note
from regress.estimators.glm.families import (
    Binomial,
    Family,
    NegativeBinomial,
    ResponseSummary,
    family_named,
)
from regress.estimators.glm.fit import GeneralizedFit
from regress.estimators.glm.iteration import Control
from regress.estimators.glmm.columns import RandomColumns
from regress.estimators.glmm.maximum import Maximum
from regress.estimators.mixed.standardization import term_label

_VAST_VARIANCE = 25  # of a linear predictor: chances are then all but 0 or 1


def checked_response(design: Design, family: Family) -> ResponseSummary:
    """Describe the response, unless it has no likelihood, or the fixed terms separate it.

    A direction that raises every row's likelihood does so whatever its groups' effects are.
    """
    plain = family_named("binomial" if isinstance(family, Binomial) else "poisson", None)
    design.sample.rows("glmer()")
    seen = design.sample.reduce(family.look, ResponseSummary.merge)
    if not (seen.whole or isinstance(family, Binomial)):
        raise DataError(
            f"some counts are not whole numbers, so they have no {family.name} likelihood. For a "
            "rate, model the count and add offset(log(exposure)); for a measurement, use rg.lmer()."
        )
    with quietly():
        fit = Generalized(plain, Control(), is_refit=True).solve(design)
    assert isinstance(fit, GeneralizedFit)
    if fit.separation:
        raise DataError(
            f"{separation_note(fit)}, with any random terms. Drop or pool what separates them, or "
            "make it random. rg.glm() shows the limit."
        )
    if not seen.whole:
        warn(
            "some counts are not whole numbers, so the binomial likelihood may not apply. Pass the "
            "numbers of trials as weights=, or write cbind(successes, failures)."
        )
    return seen


def has_own_variance(family: Family, seen: ResponseSummary) -> bool:
    """Say whether an effect for each row would be lost in what the family allows already."""
    single = isinstance(family, Binomial) and seen.binary
    return single or isinstance(family, NegativeBinomial)


def refuse_unanimous(
    spec: Spec, random: RandomColumns, family: Family, labels: tuple[str, ...]
) -> None:
    """Refuse a factor in whose every level all trials end alike: its variance is infinite."""
    assert spec.request.grouped is not None
    if not isinstance(family, Binomial) or not (sides := family.sides(random.rows.y)).all():
        return
    for t, term in enumerate(spec.request.grouped.terms):
        codes = random.codes[labels.index(label := spec.random[term.factor].label)]
        if term.columns.intercept and (abs(np.bincount(codes, sides)) == np.bincount(codes)).all():
            raise DataError(
                f"the data are separated: the response never varies within a level of {label}, so "
                f"the variance of {term_label(spec, t)} is infinite. Keep one row for each level, "
                "and drop that term."
            )


def judge_variances(found: Maximum, labels: tuple[str, ...], points: int) -> None:
    """Refuse groups that are separated each at its own threshold, and doubt near cases."""
    here, random = found.best.here, found.best.random
    variances = [random.variance([root]) for root in found.roots]
    if not isinstance(here.family, Binomial) or sum(variances) < _VAST_VARIANCE:
        return
    label, sides = labels[int(np.argmax(variances))], here.family.sides(random.rows.y)
    if (sides * (here.family.mean(here.eta) - 0.5) > 0).all():
        raise DataError(
            f"the data are separated within the levels of {label}: with their effects, the terms "
            "tell every success from every failure, so the estimates run off together. Use fewer "
            "terms, or coarser groups."
        )
    if points == 1 and sides.all():
        warn(
            f"the levels of {label} differ so much that most are all successes or all failures. "
            "Laplace's approximation is then poor, and so may the estimates be. With one scalar "
            "term, pass quadrature=50."
        )
