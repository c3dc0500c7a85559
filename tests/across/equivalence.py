"""Put every call to two descriptions of a random model, and say where the answers differ."""

import math
import re
import traceback
import warnings
from functools import partial
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

import regress as rg
from tests.across import calls
from tests.across.awkward import ESTIMATORS, random_model
from tests.across.descriptions import DESCRIPTIONS, NEED_EFFECTS, used_rows, variance_factor
from tests.across.excuses import Difference, excuse_for

FAULT = "DISAGREE"
MEETINGS = [
    (description, name)
    for description, suits in DESCRIPTIONS.items()
    for name, estimator in ESTIMATORS.items()
    if suits(estimator)
]


class Outcome(NamedTuple):
    call: str
    verdict: str
    detail: str = ""


class Crash(NamedTuple):
    """An exception that is no refusal."""

    text: str


def draw(seed):
    """Return the pair that a seed stands for. Consecutive seeds go through all the meetings."""
    description, name = MEETINGS[seed % len(MEETINGS)]
    random = np.random.default_rng(seed)
    return description(random_model(random, name, description in NEED_EFFECTS), random)


def heading(seed):
    pair = draw(seed)
    return f"seed {seed}, {MEETINGS[seed % len(MEETINGS)][0].__name__}: {pair.second} {pair.note}"


def outcomes(pair, seed=0):
    """Return the outcome of each call that is made."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rg.RegressWarning)
        warnings.simplefilter("error", RuntimeWarning)
        first = _attempt(pair.first.fit)
        with pair.context():
            second = _attempt(lambda: pair.fit(pair.second))
        if any(isinstance(fit, Crash | rg.RegressError) for fit in (first, second)):
            return [Outcome("the fit", *_failure(first, second, []))]
        return list(_outcomes(pair, first, second, np.random.default_rng(seed)))


def _outcomes(pair, first, second, random):
    scope, asked = _scope(pair, random), pair.first.estimator.calls
    shared, ratio = set(pair.shared), 1
    if "fit.se" in asked and pair.shared != calls.KINDS:
        factors = variance_factor(pair.first, first), variance_factor(pair.second, second)
        ratio = math.sqrt(factors[0] / (factors[1] or math.nan))
        exact = pair.first.errors is None and pair.first.estimator.dispersion is None
        if abs(ratio - 1) > 1e-3 or not (exact or first.df_residual == second.df_residual):
            shared.discard(calls.TEST)  # the errors' own relation is checked instead
    asked = {
        call: entry
        for call, entry in asked.items()
        if entry[0] in shared and pair.skipped not in entry
    }
    chosen = sorted(random.permutation(len(asked))[: math.ceil(pair.share * len(asked))])
    asked = [[*asked.items()][i] for i in chosen]
    own = scope | {"fit": first, "data": pair.first.data}
    for call, (kind, *needs) in [*asked, *((call, [None]) for call in pair.identities)]:
        expected = _answer(call, own)
        with pair.context():
            found = _answer(call, scope | {"fit": second, "data": pair.second.data})
        if isinstance(expected, dict) and isinstance(found, dict):
            expected = {k: v for k, v in expected.items() if not re.search(pair.unshared, k)}
            found = {k: v for k, v in found.items() if not re.search(pair.unshared, k)}
            found = {k: v * ratio for k, v in found.items()} if kind == calls.ERROR else found
            where = partial(Difference, pair, own, call)
            yield Outcome(call, *_compared(expected, found, _tolerance(pair.first), where))
        else:
            allowed = [pair.refusals[need] for need in needs if need in pair.refusals]
            yield Outcome(call, *_failure(expected, found, allowed))


def _scope(pair, random):
    """New rows have the levels of those that were used, in new combinations."""
    rows = used_rows(pair.second if pair.second.absorbs else pair.first)
    rows = pair.first.data[pair.first.data.row.isin(rows.row)]
    new = rows.iloc[random.permutation(len(rows))[:12]].sort_index()
    new = new.assign(**{name: random.permutation(new[name]) for name in "tgx"})
    at = {"x": 0.3, "z": 2.5, "s": 0, "e": 1.5, "between": 0.1}
    at = {name: at[name] for name in at if re.search(rf"\b{name}\b", pair.first.terms)}
    return {"rg": rg, "new": new, "at": at}


def _tolerance(model):
    """A GLM's errors come from its last step but one, so they have half the digits of `tol`."""
    return 1e-2 if "tol" in model.estimator.takes and "tol" not in model.options else 1e-4


def _attempt(action):
    try:
        return action()
    except rg.RegressError as error:
        return error
    except Exception:
        return Crash("".join(traceback.format_exc().splitlines(keepends=True)[-4:]))


def _answer(call, scope):
    return _attempt(lambda: dict(cells(eval(call, scope))))


def _failure(expected, found, allowed):
    """Judge two answers of which one at least is an exception."""
    refused = [isinstance(each, rg.RegressError) for each in (expected, found)]
    if not any(isinstance(each, Crash) for each in (expected, found)):
        if all(refused):
            return "both refuse", str(found)
        if refused[1] and any(re.search(words, str(found)) for words in allowed):
            return "refused, as listed", str(found)
    said = [
        each if isinstance(each, Crash | Exception) else "answers" for each in (expected, found)
    ]
    return FAULT, "the first: {}; the second: {}".format(*said)


def cells(answer, label=""):
    """Yield each number or text in an answer, with its label."""
    answer = answer.compute() if hasattr(answer, "dask") else answer
    if isinstance(answer, dict | pd.Series | pd.DataFrame):
        for key, value in answer.items():
            yield from cells(value, f"{label}[{key}]")
    elif isinstance(answer, list | tuple | np.ndarray | pd.Index):
        yield from cells(dict(enumerate(answer)), label)
    else:
        yield label, float(answer) if isinstance(answer, Real | np.bool_) else str(answer)


def _compared(expected, found, tolerance, where):
    """Return a verdict, and the first cells that differ. A label that one side lacks is NaN."""
    wrong, verdict = [], "agree"
    for label in expected | found:
        a, b = expected.get(label, math.nan), found.get(label, math.nan)
        if isinstance(a, str) or isinstance(b, str):
            wrong += [f"{label} {each}" for each in _text_difference(str(a), str(b), tolerance)]
        elif not _close(a, b, tolerance):
            if excuse := not wrong and excuse_for(where(label, a, b)):
                verdict = f"excused: {excuse}"
            else:
                wrong.append(f"{label} {a:.7g} != {b:.7g}")
    return (FAULT, f"{len(wrong)} cells: {'; '.join(wrong[:3])}") if wrong else (verdict, "")


def _close(a, b, tolerance):
    both_nan = math.isnan(a) and math.isnan(b)
    return both_nan or math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance / 10)


def _text_difference(first, second, tolerance):
    """Printed numbers may differ in their last digit."""
    a, b = (re.split(r"(\d+\.\d+(?:e[-+]\d+)?)", text) for text in (first, second))
    if [each.split() for each in a[::2]] != [each.split() for each in b[::2]]:
        return [f"{first!r} != {second!r}"]
    numbers = zip(a[1::2], b[1::2], strict=True)
    return [f"{x} != {y}" for x, y in numbers if not _close(float(x), float(y), 0.011 + tolerance)]
