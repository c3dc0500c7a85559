"""``step``."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from regress.api.arguments import Formula
from regress.api.fitting import scope_of
from regress.api.mixins.selection import Selection
from regress.inference.covariance import repeated_choice, with_covariance
from regress.options import instance
from regress.selection.stepwise import Rule, stepwise

M = TypeVar("M", bound=Selection)


def step(
    fit: M,
    *,
    scope: Formula | Sequence[str] | None = None,
    keep: Formula | Sequence[str] | None = None,
    direction: Literal["backward", "forward", "both"] | None = None,
    criterion: Literal["aic", "bic", "p"] = "aic",
    alpha: float = 0.05,
) -> M:
    """Add or drop one whole term at a time, while that improves the model. In R: ``step(fit)``.

    All models are fitted on the same rows, and none has an interaction without its margins.

    Parameters
    ----------
    fit
        The model to start from: any that has `drop1`.
    scope
        More terms that may enter: a formula or a list. A ``.`` stands for the terms of `fit`, or,
        if it has none, for all the other columns.
    keep
        Terms that are in every model: a formula or a list.
    direction
        By default, both with a scope, and else backward.
    criterion
        ``"p"`` drops the term with the largest p-value above `alpha`, or else adds the one with
        the smallest below it.
    alpha
        That bound.

    Returns
    -------
    Model
        The last model, of the same kind. Its ``.steps`` is R's table of the steps.

    See Also
    --------
    subsets, lasso

    Examples
    --------
    >>> chosen = rg.step(rg.lm("balance ~ .", rg.datasets.load("Credit")), criterion="bic")
    >>> chosen.formula
    'balance ~ income + limit + cards + student'
    """
    start = instance("fit", fit, Selection, "a model whose terms can be tested, as from lm()")
    usual = "backward" if scope is None else "both"
    rule = Rule(usual if direction is None else direction, criterion, alpha)
    vcov = repeated_choice(start._fit.meat, same_data=True)
    chosen, steps = stepwise(start._fit, scope, keep, rule, scope_of(start._env))
    kind: Any = type(fit)
    return kind(with_covariance(chosen, vcov), start._env, steps)
