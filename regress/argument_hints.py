"""What to write in place of an argument that a public call does not take."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import wraps
from types import FunctionType
from typing import Any

from regress.errors import RegressError, listing, suggestion

# Our spelling; the option that a call must have for it to apply; and the names of other tools.
_HABITS = (
    ("Write it in the formula, as in y ~ x + offset(log(n)).", "formula", "offset exposure"),
    ('Write vcov=rg.cluster("column").', "vcov", "cluster clusters cluster_entity cov_kwds"),
    ('Write vcov="HC1", vcov=rg.cluster("column") or vcov=rg.newey_west(lags=4).', "vcov",
     "cov_type se se_type robust vce vcov_ covariance white_adjust"),
    ('Write the covariance first, as in vcov("HC1").', "kind", "type cov_type cluster vcov"),
    ("Write the groups in the formula: y ~ x + (1 | g) for rg.lmer, or y ~ x | g to absorb them.",
     "formula", "groups random re_formula vc_formula"),
    ("Absorb a panel's effects, as in y ~ x | firm + year, and name it in each lag(x, 1, "
     "by = firm, time = year).", "absorb", "index effect panel_id model"),
    ("Fit each part with subset=, and use rg.compare().", "subset", "split fsplit"),
    ("For a family, use rg.glm(formula, data, family=...).", "formula", "family link"),
    ("To leave out the intercept, write y ~ x - 1.", "formula", "fit_intercept intercept"),
    ('Pass a formula and a frame, as in ("y ~ x", data).', "formula", "x y endog exog"),
    ("Results are on the response's scale. For a response such as log(y), write "
     "back_transform=True.", "back_transform", "type regrid"),
    ("Results are on the response's scale already.", "at", "type regrid"),
    ("For pandas' own options, call it on pd.DataFrame(table). For fewer digits, use "
     "rg.Table(table, digits=3).", "caption",
     "index float_format floatfmt escape buf tablefmt classes na_rep columns header digits"),
)  # fmt: skip
_RENAMED = {
    "absorb": "fixef fe fixed_effects entity_effects",
    "adjust": "method p_adjust",
    "conf_int": "ci confint",
    "data": "df newdata",
    "drop": "omit coef_omit",
    "exponentiate": "exp eform",
    "factor": "specs",
    "folds": "cv k nfolds",
    "formula": "fml",
    "labels": "dict coef_map coef_rename covariate_labels",
    "level": "conf_level ci_level alpha",
    "max_iter": "maxit maxiter",
    "n": "r b reps n_boot n_resamples",
    "na_action": "missing na_rm",
    "names": "headers column_labels model_names",
    "newdata": "data exog new_data x",
    "predictor": "variables",
    "rows": "add_rows add_lines extralines",
    "seed": "random_state rng",
    "statistics": "fitstat gof_map",
    "type": "typ which",
    "weights": "weight w sample_weight freq_weights var_weights",
}
_NEEDED = {
    "family": 'Write family="binomial" for two outcomes, "poisson" for counts, or "gaussian".',
    "data": 'Pass the frame after the formula, as in ("y ~ x", data).',
}


class ArgumentError(RegressError, TypeError):
    """The arguments do not fit the call."""


def with_hints(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function that explains any arguments which do not fit it."""

    @wraps(function)
    def hinted(*args: Any, **options: Any) -> Any:
        try:
            return function(*args, **options)
        except TypeError:
            if misfit := _misfit(function, args, options):
                raise ArgumentError(misfit) from None
            raise

    return hinted


HINTED = with_hints(with_hints).__code__  # marks the frames that a search for the caller skips


def hint_methods(kind: type) -> None:
    """Give hints to the public methods that a class has from this package."""
    for base in kind.__mro__:
        if base.__module__.startswith("regress."):
            for name, member in [*vars(base).items()]:
                if name[0] != "_" and _lacks_hints(member):
                    setattr(base, name, with_hints(member))


def hint_functions(module: dict[str, Any], names: Collection[str]) -> None:
    """Give hints to the functions among some names of a module, where pickle will look for them."""
    for name in names:
        if _lacks_hints(module.get(name)):
            module[name] = with_hints(module[name])
            module[name].__module__ = module["__name__"]


def _lacks_hints(member: object) -> bool:
    return isinstance(member, FunctionType) and member.__code__ is not HINTED


def _misfit(function: Callable[..., Any], args: tuple[Any, ...], options: Mapping[str, Any]) -> str:
    """Say why the arguments do not fit; nothing if they do, and the error came from within."""
    signature, call = inspect.signature(function), f"{function.__name__}()"
    try:
        signature.bind(*args, **options)
    except TypeError as error:
        reason = str(error)
    else:
        return ""
    own = {
        name: each
        for name, each in signature.parameters.items()
        if name != "self" and each.kind is not each.VAR_POSITIONAL
    }
    if unknown := [name for name in options if name not in own]:
        return f"{call} has no argument {unknown[0]!r}. {_cure(unknown[0], own)}"
    named = [name for name, each in own.items() if each.kind is each.KEYWORD_ONLY]
    try:
        given = signature.bind_partial(*args, **options).arguments
    except TypeError:
        return f"{call} got {reason}." + f" Give these by name: {listing(named, 20)}." * bool(named)
    lacking = next(
        name for name in own if own[name].default is signature.empty and name not in given
    )
    return f"{call} needs {lacking!r}. {_NEEDED.get(lacking, '')}".strip()


def _cure(name: str, own: Collection[str]) -> str:
    word = name.lower().replace(".", "_")  # R's conf.level, passed in a dict
    for cure, needed, habits in _HABITS:
        if needed in own and word in habits.split():
            return cure
    for ours, habits in _RENAMED.items():
        if ours in own and word in habits.split():
            return f"Write {ours}=" + (", the coverage, such as 0.95." if ours == "level" else ".")
    return suggestion(word, own).strip() or f"It takes {listing([*own], 20) or 'none'}."
