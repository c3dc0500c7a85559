"""What to write in place of a name that other tools know. Each is a pointer, never an alias."""

from collections.abc import Collection

from regress.data.dataset import no_such_column
from regress.errors import suggestion
from regress.transforms.functions import FUNCTIONS

_CURES = {
    "Q": "Put the column's name in backticks instead.",
    "Treatment": 'Choose a baseline with relevel(g, ref = "a").',
    "Sum": "Write C(g, contr.sum).",
    "Helmert": "Write C(g, contr.helmert).",
    "Poly": "Write C(g, contr.poly).",
    "center": "Write scale(x, scale = FALSE).",
    "standardize": "Write scale(x).",
    "ln": "The natural logarithm is log(x).",
    "logit": "Write qlogis(x).",
    "expit": "Write plogis(x).",
    "cr lo rcs": "For a smooth curve, write ns(x, df = 4), or s(x) in rg.gam().",
    "t2": "For a tensor product, write te(x, z) in rg.gam().",
    "l L shift": "Write lag(x, 1, by = firm, time = year).",
    ".": "Write list(...).",
    "f F": "For a later value, write lead(x, 1, by = firm, time = year). Or pass it with env=.",
    "d D": "Write diff(x, by = firm, time = year).",
    "cluster": 'For clustered errors, pass vcov=rg.cluster("g").',
    "Error strata fe EntityEffects TimeEffects": "For fixed effects, write y ~ x | firm + year.",
    "sw sw0 csw csw0 mvsw": "Fit each model by itself, as with update(), and use rg.compare().",
    "cbind": 'For cbind(successes, failures), use rg.glm(..., family="binomial"). Otherwise a '
    "model has one response: fit each by itself. For counts of classes, give "
    "multinom() a row for each class, with its count as weights=.",
    "Surv": "regress has no survival models.",
    "stats::offset": "R would estimate its coefficient. For an offset, write offset(...).",
}
_ELSEWHERE = {name: cure for names, cure in _CURES.items() for name in names.split()}
_BARE = "Treatment", "Sum", "Helmert", "Poly", "EntityEffects", "TimeEffects"


def unknown_function(name: str) -> str:
    """Say that there is no such function, and what may be meant."""
    package, _, bare = name.rpartition("::")
    owner, _, method = name.rpartition(".")
    if name in _ELSEWHERE:
        hint = f" {_ELSEWHERE[name]}"
    elif package and bare in FUNCTIONS:
        hint = f" The {bare}() of regress is not that of {package}; if you mean it, write it bare."
    elif owner and method in FUNCTIONS:
        hint = f" Write R's {method}(...), with the column inside the brackets."
    else:
        hint = suggestion(bare, (known for known in FUNCTIONS if "::" not in known))
    return f"no function named {name!r}.{hint or ' Define it, or pass it with env=.'}"


def unknown_column(name: str, columns: Collection[str]) -> str:
    """Say that a name in a formula is no column, and what may be meant."""
    prefix, _, rest = name.partition(".")
    if name in _BARE and not suggestion(name, columns):
        return f"no column named {name!r}. {_ELSEWHERE[name]}"
    if rest in columns:
        return f"no column named {name!r}. Write {f'C({rest})' if prefix == 'i' else rest}."
    return no_such_column(name, list(columns))
