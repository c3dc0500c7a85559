"""The best subset of each size, exactly, by branch and bound."""

import math
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from regress.errors import RegressError
from regress.linalg.arrays import Bools, Floats, Ints, column_norms, gram_of
from regress.linalg.subsets import best_of_every_subset
from regress.progress import progress
from regress.selection.candidates import Candidates
from regress.selection.greedy import backward_path, forward_path
from regress.selection.tree import NODE_COST, Best, Nodes, Walk

# Work is counted in matrix cells, of which a core handles some 50 million a second.
MOST_WORK = 1.5e10
_LITTLE_WORK = 2e5
_MOST_BOUNDED_TERMS = 80
_HEAD_START = 5e6
_MOST_TERMS_FOR_ONE_PATH = 28
_MOST_TERMS_TO_TRY_ALL = 17
_MOST_SPLITS = 600
_MOST_INFLATION = 1e8  # beyond this, updating the covariance would lose too many digits
_SAMPLE = 24
_SAMPLES = 3


def best_subsets(candidates: Candidates, max_size: int) -> Bools:
    """Return the model with the least RSS at each size, among those that respect the hierarchy."""
    count, best = len(candidates.terms), Best(candidates.needs, max_size)
    if count <= _MOST_TERMS_TO_TRY_ALL and _is_plain(candidates):
        solution = candidates.solution
        columns = solution.augmented()[solution.intercept :, solution.intercept :]
        columns[:, :-1] /= column_norms(columns[:, :-1])
        return best_of_every_subset(gram_of(columns.T))[: max_size + 1]
    enumeration = _enumeration_work(count, candidates.solution.width, max_size)
    bounded = (
        enumeration > _LITTLE_WORK
        and count <= _MOST_BOUNDED_TERMS
        and candidates.solution.rank < candidates.nobs
    )
    if not bounded and enumeration > MOST_WORK:
        raise _too_large(count, candidates)
    groups = _own_columns(candidates)
    widths = np.array([len(group) for group in groups], dtype=np.intp)
    roots = _dropping_roots(candidates, groups, best) if bounded else None
    batches, work = iter(list[float]()), math.inf
    if roots is not None:
        walk = Walk(best, widths, dropping=True)
        _offer_greedy_paths(candidates, max_size, best)
        batches, work = _started(walk, roots, min(enumeration, _HEAD_START))
    if enumeration < work:
        walk, work = Walk(best, widths, dropping=False), enumeration
        batches = walk.run(_adding_roots(candidates, groups, best))
    if work > MOST_WORK:
        raise _too_large(count, candidates)
    with progress("best subsets", work) as advance:
        for done in batches:
            advance(done)
    return np.array([best.models[size] for size in sorted(best.models)])


def _is_plain(candidates: Candidates) -> bool:
    """Say whether each term is one column, needs no other, and is far from depending on them."""
    solution, terms = candidates.solution, len(candidates.terms)
    return (
        solution.rank == solution.width == terms + solution.intercept < candidates.nobs
        and candidates.layout is candidates.spec.layout
        and not candidates.needs.any()
        and bool(solution.inflation.max(initial=1) < _MOST_INFLATION)
    )


def _offer_greedy_paths(candidates: Candidates, max_size: int, best: Best) -> None:
    """Give the search its first bounds."""
    if len(candidates.terms) <= _MOST_TERMS_FOR_ONE_PATH and _is_plain(candidates):
        solution = candidates.solution  # drop the terms in the order of their t statistics
        strengths = np.abs(solution.coefficients / solution.unscaled_errors)[solution.intercept :]
        models = (-strengths).argsort().argsort() < np.arange(len(strengths) + 1)[:, None]
        best.offer(models, candidates.fits(models)[1])
        return
    path = [*backward_path(candidates)]
    if len(candidates.terms) > _MOST_TERMS_FOR_ONE_PATH:
        path += forward_path(candidates, max_size)
    best.offer(np.array([terms for terms, _ in path]), np.array([fit.deviance for _, fit in path]))


def _started(walk: Walk, roots: list[Nodes], head_start: float) -> tuple[Iterator[float], float]:
    """Start a walk, and return the rest of it with an estimate of its work.

    Most searches end within the time that an estimate would take, hence the head start.
    """
    batches = walk.run(roots)
    if all(work < head_start for work in accumulate(batches)):
        return batches, 0.0
    estimates = (walk.estimate(roots, _SAMPLE) for _ in range(_SAMPLES))
    work = next(estimates)
    # One sample misses the rare large branches, which matters only in a long search.
    return batches, work if work < MOST_WORK / 100 else (work + sum(estimates)) / _SAMPLES


def _enumeration_work(terms: int, columns: int, max_size: int) -> float:
    """Estimate the work of trying every model up to `max_size`."""
    sizes = range(min(max_size, 200))
    return sum(
        min(math.comb(terms, k), 10**30) * (2 * columns**2 / (k + 1) / (k + 2) + NODE_COST)
        for k in sizes
    )


def _too_large(count: int, candidates: Candidates) -> RegressError:
    feasible = next(
        k
        for k in range(count + 1)
        if k == count or _enumeration_work(count, candidates.solution.width, k + 1) > MOST_WORK
    )
    return RegressError(
        f"an exhaustive search of {count:,} terms would take too long. "
        f'Pass max_size={feasible} or less, or use method="forward".'
    )


def _own_columns(candidates: Candidates) -> list[Ints]:
    """Return the columns that each term adds to those that it needs; one, if all are aliased."""
    groups: list[Ints] = []
    solution = candidates.solution
    for span, needs in zip(candidates.spans, candidates.needs, strict=True):
        given, fresh = candidates.columns(needs), span.copy()
        fresh[given] = False
        own = fresh.nonzero()[0]
        if len(own) > 1 and solution.rank < solution.width:
            kept = solution.regress(np.append(given, own)).kept
            own = own[kept[kept >= len(given)] - len(given)] if kept[-1:] >= len(given) else own[:1]
        groups.append(own)
    return groups


def _root(matrix: Floats, groups: list[Ints], free: list[int], inside: Bools) -> Nodes:
    owner = np.repeat(np.array(free, dtype=np.int16), [len(groups[term]) for term in free])
    return Nodes(matrix[None], owner[None], inside[None], np.ones(1))


def _adding_roots(candidates: Candidates, groups: list[Ints], best: Best) -> list[Nodes]:
    """Return the empty model, with every term free."""
    nothing = np.zeros(len(groups), dtype=bool)
    best.offer(nothing[None], np.array([candidates.solve(nothing).deviance]))
    if not groups:
        return []
    solution, intercept = candidates.solution, int(candidates.spec.terms.intercept)
    at = np.concatenate([*groups, [-1]])
    columns = solution.augmented(shifted=bool(intercept))[intercept:, at]
    lengths = column_norms(columns[:, :-1])
    columns[:, :-1] /= np.where(lengths > solution.noise[at[:-1]], lengths, np.inf)
    return [_root(columns.T @ columns, groups, list(range(len(groups))), nothing)]


def _dropping_roots(candidates: Candidates, groups: list[Ints], best: Best) -> list[Nodes] | None:
    """Return nodes that between them lead to every model; None if they would be too many.

    A node needs independent free columns. So a term that depends on others is decided first:
    one branch drops it, and the other freezes it.
    """
    roots, undecided = [], [(list[int](), list(range(len(groups))))]
    for _ in range(_MOST_SPLITS):
        frozen, free = undecided.pop()
        inside = np.isin(np.arange(len(groups)), frozen + free)
        columns = np.concatenate(
            [np.flatnonzero(candidates.base), *(groups[term] for term in frozen + free)]
        )
        solution = candidates.solution.regress(columns)
        best.offer(inside[None], np.array([solution.rss]))
        owner = np.repeat(free, [len(groups[term]) for term in free])
        at = slice(len(columns) - len(owner), None)
        inflation = solution.padded(solution.inflation, np.inf)[at]
        if inflation.max(initial=0) > _MOST_INFLATION:
            term = int(owner[inflation.argmax()])
            rest = [other for other in free if other != term]
            undecided += [(frozen, rest), ([*frozen, term], rest)]
        elif free:
            at = slice(solution.rank - len(owner), None)
            bordered = np.vstack([solution.root[at] * solution.norms[at, None], solution.qty])
            matrix = bordered @ bordered.T
            matrix[:-1, -1] = matrix[-1, :-1] = solution.coefficients[at] * solution.norms[at]
            matrix[-1, -1] = -solution.rss
            roots.append(_root(matrix, groups, free, inside))
        if not undecided:
            return roots
    return None
