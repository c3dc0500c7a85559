"""``ridge``, ``lasso`` and ``elastic_net``."""

from dataclasses import replace
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

from numpy.typing import ArrayLike

from regress.api.arguments import (
    Contrasts,
    Data,
    Env,
    Formula,
    Hierarchy,
    NaAction,
    Names,
    Subset,
    Weights,
)
from regress.api.fitting import read_call, scope_of
from regress.api.paths import PenalizedPath, read_lambdas
from regress.design.layout import Layout
from regress.design.request import Options
from regress.errors import RegressError
from regress.estimators.glm.families import family_named
from regress.estimators.parameters import Parameters
from regress.estimators.penalized.fit import Penalized
from regress.formula.parser import parse
from regress.inference.naming import positions_of
from regress.options import flag, one_of
from regress.transforms.bindings import Scope

PenalizedFamily: TypeAlias = Literal["gaussian", "binomial", "poisson"]


def lasso(
    formula: Formula,
    data: Data,
    *,
    family: PenalizedFamily = "gaussian",
    lambdas: ArrayLike | None = None,
    standardize: bool = True,
    unpenalized: Names | None = None,
    weights: Weights | None = None,
    subset: Subset | None = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    env: Env | None = None,
) -> PenalizedPath:
    """Shrink the coefficients, some of them to zero. In R: ``glmnet::glmnet(x, y)``.

    Parameters
    ----------
    formula, data
        As in `lm`. The penalty acts on each column by itself, whatever its term.
    family
        ``"gaussian"``, ``"binomial"`` or ``"poisson"``, with its usual link.
    lambdas
        The weights of the penalty. By default up to 100, as glmnet chooses them.
    standardize
        Whether to penalize each coefficient as if its column had a standard deviation of one.
        They are reported in their own units either way.
    unpenalized
        Names of terms or coefficients that have no penalty. The intercept never has one.
    weights, subset, na_action, contrasts, hierarchy, env
        As in `lm`.

    Returns
    -------
    PenalizedPath
        The fits for all the lambdas, from which ``.best()`` or ``.model(lam)`` takes one.

    See Also
    --------
    ridge, elastic_net, subsets

    Examples
    --------
    >>> path = rg.lasso("Salary ~ .", rg.datasets.load("Hitters"))
    >>> path.model(100).coef.loc[lambda coef: coef != 0].index.tolist()
    ['(Intercept)', 'Hits', 'Walks', 'CRuns', 'CRBI', 'PutOuts']
    """
    estimator = _estimator(1, family, standardize)
    options = Options(weights, subset, na_action, contrasts, hierarchy)
    return _path(estimator, formula, data, options, lambdas, unpenalized, env)


def ridge(
    formula: Formula,
    data: Data,
    *,
    family: PenalizedFamily = "gaussian",
    lambdas: ArrayLike | None = None,
    standardize: bool = True,
    unpenalized: Names | None = None,
    weights: Weights | None = None,
    subset: Subset | None = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    env: Env | None = None,
) -> PenalizedPath:
    """Shrink all the coefficients smoothly. In R: ``glmnet::glmnet(x, y, alpha = 0)``.

    Parameters
    ----------
    formula, data, family, lambdas, standardize, unpenalized
        As in `lasso`.
    weights, subset, na_action, contrasts, hierarchy, env
        As in `lm`.

    Returns
    -------
    PenalizedPath
        The fits for all the lambdas, from which ``.best()`` or ``.model(lam)`` takes one.

    See Also
    --------
    lasso, elastic_net
    """
    estimator = _estimator(0, family, standardize)
    options = Options(weights, subset, na_action, contrasts, hierarchy)
    return _path(estimator, formula, data, options, lambdas, unpenalized, env)


def elastic_net(
    formula: Formula,
    data: Data,
    *,
    alpha: float = 0.5,
    family: PenalizedFamily = "gaussian",
    lambdas: ArrayLike | None = None,
    standardize: bool = True,
    unpenalized: Names | None = None,
    weights: Weights | None = None,
    subset: Subset | None = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    env: Env | None = None,
) -> PenalizedPath:
    """Mix the penalties of the lasso and ridge. In R: ``glmnet::glmnet(x, y, alpha = 0.5)``.

    Parameters
    ----------
    formula, data, family, lambdas, standardize, unpenalized
        As in `lasso`.
    alpha
        The lasso's share of the penalty, from 0 to 1. scikit-learn calls it ``l1_ratio``.
    weights, subset, na_action, contrasts, hierarchy, env
        As in `lm`.

    Returns
    -------
    PenalizedPath
        The fits for all the lambdas, from which ``.best()`` or ``.model(lam)`` takes one.

    See Also
    --------
    lasso, ridge
    """
    estimator = _estimator(alpha, family, standardize)
    options = Options(weights, subset, na_action, contrasts, hierarchy)
    return _path(estimator, formula, data, options, lambdas, unpenalized, env)


def _estimator(alpha: object, family: str, standardize: bool) -> Penalized:
    if not (isinstance(alpha, Real) and 0 <= float(alpha) <= 1):
        raise RegressError(
            f"alpha is the lasso's share of the penalty, from 0 to 1, not {alpha!r}. For its "
            "weight, which scikit-learn calls alpha, pass lambdas=."
        )
    distribution = family_named(one_of("family", family, get_args(PenalizedFamily)), None)
    return Penalized(distribution, float(alpha), flag("standardize", standardize))


def _path(
    estimator: Penalized,
    formula: object,
    data: object,
    options: Options,
    lambdas: object,
    unpenalized: object,
    env: Scope | None,
) -> PenalizedPath:
    given = None if lambdas is None else read_lambdas("lambdas", lambdas)
    request, snapshot = read_call(estimator, formula, data, options)
    with snapshot.unchecked():
        design = estimator.design(request, snapshot, scope_of(env, depth=2))
        estimator = replace(estimator, unpenalized=_columns(design.spec.layout, unpenalized))
        path = estimator.path(design, given)
        path.validate()
    return PenalizedPath(estimator, path, env)


def _columns(layout: Layout, names: Any) -> tuple[int, ...]:
    """Read names of terms or of coefficients: in a list, or joined by "+"."""
    if isinstance(names, str) and names not in layout.names:
        tree = parse(names.strip().removeprefix("~"))
        names = [each.label for each in tree.args] if set(tree.tags) == {"+"} else tree.label
    return () if names is None else tuple(positions_of(Parameters.of(layout), names))
