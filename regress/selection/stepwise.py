"""Stepwise selection by AIC, BIC or p-values."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.design.memory import Scope
from regress.errors import DataError, RegressError
from regress.fit import Fit
from regress.inference.anova import f_tests
from regress.inference.tails import quotient
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.solution import Solution
from regress.options import one_of, probability
from regress.progress import progress
from regress.selection.candidates import Candidates, read_scope, widened
from regress.selection.single import step_criterion

_Score = Callable[[Floats, Floats], Floats]  # of the RSS and the rank


class Rule(NamedTuple):
    """The options of a search."""

    direction: str
    criterion: str
    alpha: float


class _Moves(NamedTuple):
    """The models one step away."""

    terms: Ints
    df: Floats  # the change in rank
    rss: Floats


def stepwise(
    fit: Fit, scope: object, keep: object, rule: Rule, names: Scope
) -> tuple[Fit, pd.DataFrame]:
    """Return the model at which the search stops, and R's table of its steps."""
    one_of("direction", rule.direction, ("both", "backward", "forward"))
    one_of("criterion", rule.criterion, ("aic", "bic", "p"))
    probability("alpha", rule.alpha)
    if scope is None and rule.direction == "forward":
        raise RegressError('forward selection needs terms to choose from, such as scope="~ a + b".')
    kept = read_scope(fit, [] if keep is None else keep)
    candidates = widened(fit, [kept] if scope is None else [read_scope(fit, scope), kept], names)
    fixed = candidates.marked(kept.terms)
    chosen = candidates.marked(fit.spec.terms.terms) | fixed | candidates.needs[fixed].any(axis=0)
    order, steps = _search(candidates, chosen, fixed, rule)
    return candidates.model(order), steps


class _Step(NamedTuple):
    label: str
    rank: int
    rss: float
    p_value: float


def _search(
    candidates: Candidates, chosen: Bools, fixed: Bools, rule: Rule
) -> tuple[list[int], pd.DataFrame]:
    n, now, order = candidates.nobs, candidates.solve(chosen), np.flatnonzero(chosen).tolist()
    if now.rank >= n or now.is_perfect:
        raise DataError(
            "the starting model fits perfectly, so no step can be judged. Start from a smaller "
            'one, such as "y ~ 1", with scope= and direction="forward".'
        )
    penalty = math.log(n) if rule.criterion == "bic" else 2
    score = partial(step_criterion, n=candidates.sample.tally.rows, penalty=penalty)
    path, seen = [_Step("", now.rank, now.rss, math.nan)], {chosen.tobytes()}
    with progress("step", len(chosen)) as advance:
        while not now.is_perfect:
            moves = _moves(candidates, chosen, now, fixed, rule.direction)
            best, p_value = _choose(moves, now, n, rule, score)
            if best is None:
                break
            term = int(moves.terms[best])
            chosen[term] ^= True
            if chosen.tobytes() in seen:  # p-values can go round in a circle
                break
            seen.add(chosen.tobytes())
            order = [*order, term] if chosen[term] else [other for other in order if other != term]
            now, sign = candidates.solve(chosen), "+" if chosen[term] else "-"
            path.append(_Step(f"{sign} {candidates.label(term)}", now.rank, now.rss, p_value))
            advance(1)
    return order, _table(path, n, rule, score)


def _moves(
    candidates: Candidates, chosen: Bools, now: Solution, fixed: Bools, direction: str
) -> _Moves:
    parts = []
    if direction != "forward":
        terms = candidates.removable(chosen)
        terms = terms[~fixed[terms]]
        df, sums = candidates.losses(chosen, now, terms)
        parts.append((terms, -df, now.rss + sums))
    if direction != "backward":
        terms = candidates.addable(chosen)
        df, sums = candidates.gains(chosen, now, terms)
        useful = (df > 0) & (now.rank + df < candidates.nobs)
        parts.append((terms[useful], df[useful], np.maximum(now.rss - sums[useful], 0)))
    return _Moves(*map(np.concatenate, zip(*parts, strict=True)))


def _choose(
    moves: _Moves, now: Solution, n: int, rule: Rule, score: _Score
) -> tuple[int | None, float]:
    """Return the move to make, if any is an improvement, and its p-value if that decides."""
    if len(idle := np.flatnonzero(moves.df == 0)):
        return int(idle[-1]), math.nan  # as in R, an aliased term goes first, the last foremost
    if rule.criterion != "p":
        scores = score(np.append(now.rss, moves.rss), np.append(0, moves.df))
        best = int(np.argmax(scores <= scores.min() + 1e-9))  # of equals the first, or no move
        return best - 1 if best else None, math.nan
    left = n - now.rank - np.maximum(moves.df, 0)
    variance = quotient(np.minimum(moves.rss, now.rss), left)
    p_values = f_tests(now.rss - moves.rss, moves.df, variance, left)[1]
    ranked = np.lexsort((moves.rss, p_values))
    weak = ranked[(moves.df[ranked] < 0) & (p_values[ranked] > rule.alpha)][::-1]
    strong = ranked[(moves.df[ranked] > 0) & (p_values[ranked] < rule.alpha)]
    return next(((int(move), p_values[move]) for move in (*weak, *strong)), (None, math.nan))


def _table(path: list[_Step], n: int, rule: Rule, score: _Score) -> pd.DataFrame:
    ranks, rss, p_values = np.array([step[1:] for step in path]).T
    columns = {
        "Step": [step.label for step in path],
        "Df": -np.diff(ranks, prepend=np.nan),
        "Deviance": np.abs(np.diff(rss, prepend=np.nan)),
        "Resid. Df": n - ranks,
        "Resid. Dev": rss,
        "AIC": score(rss, ranks),
    }
    return pd.DataFrame(columns | ({"Pr(>F)": p_values} if rule.criterion == "p" else {}))
