"""Stepwise selection by AIC, BIC or p-values."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.errors import DataError, RegressError
from regress.estimators.fit import Fit
from regress.estimators.submodels import Submodel
from regress.linalg.arrays import Bools, Floats, Ints
from regress.options import one_of, probability
from regress.progress import progress
from regress.selection.candidates import Candidates, read_scope, widened
from regress.transforms.bindings import Scope


class Rule(NamedTuple):
    """The options of a search."""

    direction: str
    criterion: str
    alpha: float


class _Moves(NamedTuple):
    """The models one step away."""

    terms: Ints
    df: Floats  # the change in rank
    deviances: Floats


class _Step(NamedTuple):
    label: str
    df_residual: float
    deviance: float
    score: float
    p_value: float


def stepwise(
    fit: Fit, scope: object, keep: object, rule: Rule, names: Scope
) -> tuple[Fit, pd.DataFrame]:
    """Return the model at which the search stops, and R's table of its steps."""
    one_of("direction", rule.direction, ("both", "backward", "forward"))
    one_of("criterion", rule.criterion, ("aic", "bic", "p"))
    probability("alpha", rule.alpha)
    if scope is None and rule.direction == "forward":
        raise RegressError('forward selection needs terms to choose from, such as scope="~ a + b".')
    if rule.criterion == "p" and fit.meat is not None:
        raise RegressError(
            f"the p-values of a search are classical, and this model's errors are {fit.meat.title}"
            '. Use criterion="aic" or "bic", or follow the robust tests of drop1() yourself.'
        )
    if rule.criterion != "p" and math.isnan(fit.measures.loglik):
        raise RegressError('this model has no likelihood, and so no AIC or BIC. Use criterion="p".')
    kept = read_scope(fit, [] if keep is None else keep)
    candidates = widened(fit, [kept] if scope is None else [read_scope(fit, scope), kept], names)
    fixed = candidates.marked(kept.terms)
    chosen = candidates.marked(fit.spec.terms.terms) | fixed | candidates.needs[fixed].any(axis=0)
    search = _Search(candidates, chosen, fixed, rule)
    with fit.sample.checks_data_once():
        order, steps = search.run()
    return candidates.model(order), steps


class _Search:
    def __init__(self, candidates: Candidates, chosen: Bools, fixed: Bools, rule: Rule) -> None:
        self.candidates, self.submodels = candidates, candidates.submodels
        self.chosen, self.fixed, self.rule = chosen, fixed, rule
        self.penalty = math.log(candidates.nobs) if rule.criterion == "bic" else 2

    def run(self) -> tuple[list[int], pd.DataFrame]:
        """Return the last model's terms in the order of their entry, and the table of steps."""
        chosen, now = self.chosen, self.candidates.solve(self.chosen)
        if self.submodels.is_perfect(now):
            raise DataError(
                "the starting model fits perfectly, so no step can be judged. Start from a smaller "
                'one, such as "y ~ 1", with scope= and direction="forward".'
            )
        order, path, seen = np.flatnonzero(chosen).tolist(), [self._step("", now, math.nan)], set()
        with progress("step", len(chosen)) as advance:
            while not self.submodels.is_perfect(now):
                seen.add(chosen.tobytes())
                moves = self._moves(now)
                best, p_value = self._choose(moves, now)
                if best is None:
                    break
                term = int(moves.terms[best])
                chosen[term] ^= True
                if chosen.tobytes() in seen:  # p-values can go round in a circle
                    break
                order = [other for other in order if other != term] + [term] * bool(chosen[term])
                now, sign = self.candidates.solve(chosen, now), "+" if chosen[term] else "-"
                path.append(self._step(f"{sign} {self.candidates.label(term)}", now, p_value))
                advance(1)
        return order, self._table(path)

    def _moves(self, now: Submodel) -> _Moves:
        candidates, parts = self.candidates, []
        if self.rule.direction != "forward":
            terms = candidates.removable(self.chosen)
            terms = terms[~self.fixed[terms]]
            df, sums = candidates.drop_each(self.chosen, now, terms)
            parts.append((terms, -df, now.deviance + sums))
        if self.rule.direction != "backward":
            terms = candidates.addable(self.chosen)
            df, sums = candidates.add_each(now, terms)
            useful = (df > 0) & (df < now.df_residual)
            parts.append((terms[useful], df[useful], np.maximum(now.deviance - sums[useful], 0)))
        return _Moves(*map(np.concatenate, zip(*parts, strict=True)))

    def _choose(self, moves: _Moves, now: Submodel) -> tuple[int | None, float]:
        """Return the move to make, if any is an improvement, and its p-value if that decides."""
        if len(idle := np.flatnonzero(moves.df == 0)):
            return int(idle[-1]), math.nan  # as in R, an aliased term goes first, the last foremost
        if self.rule.criterion != "p":
            df, deviances = np.append(0, moves.df), np.append(now.deviance, moves.deviances)
            scores = self.submodels.criteria(now, df, deviances, self.penalty)
            # Of equals take the first, which is no move.
            best = int(np.argmax(scores <= np.nanmin(scores) + 1e-9))
            return best - 1 if best else None, math.nan
        p_values = self.submodels.p_values(now, moves.df, moves.deviances)[1]
        ranked = np.lexsort((moves.deviances, p_values))
        weak = ranked[(moves.df[ranked] < 0) & (p_values[ranked] > self.rule.alpha)][::-1]
        strong = ranked[(moves.df[ranked] > 0) & (p_values[ranked] < self.rule.alpha)]
        return next(((int(move), p_values[move]) for move in (*weak, *strong)), (None, math.nan))

    def _step(self, label: str, now: Submodel, p_value: float) -> _Step:
        score = self.submodels.criteria(now, np.zeros(1), np.array([now.deviance]), self.penalty)
        return _Step(label, now.df_residual, now.deviance, score[0], p_value)

    def _table(self, path: list[_Step]) -> pd.DataFrame:
        df, deviances, scores, p_values = np.array([step[1:] for step in path]).T
        columns = {
            "Step": [step.label for step in path],
            "Df": np.diff(df, prepend=np.nan),
            "Deviance": np.abs(np.diff(deviances, prepend=np.nan)),
            "Resid. Df": df,
            "Resid. Dev": deviances,
            "AIC": scores,
        }
        tests = {self.submodels.headings[-1]: p_values} if self.rule.criterion == "p" else {}
        return pd.DataFrame(columns | tests)
