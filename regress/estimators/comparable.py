"""Whether two fits saw the same data, which comparing them assumes."""

import math
from typing import Any

import numpy as np

from regress.design.sample import InMemorySample
from regress.design.solving import least_squares
from regress.estimators.fit import Fit
from regress.linalg.arrays import column_norms
from regress.linalg.blocks import times


def same_responses(first: Fit, second: Fit) -> bool:
    """Say whether two fits explain the same values of the same rows, in any order."""
    a, b = first.sample.in_memory, second.sample.in_memory
    if first.nobs != second.nobs:
        return False
    if a and b and a.data.index.equals(b.data.index):
        ours, theirs = (np.sort(each.without_zero_weights().positions) for each in (a, b))
        if not np.array_equal(ours, theirs):
            return False
    if a and b and a.counted is None is b.counted and _same(a.observed, b.observed):
        return True
    if first.typical is None or second.typical is None:
        return first.response.key == second.response.key
    return _close(first.typical.response, second.typical.response, first.typical.response[1])


def same_likelihood(first: Fit, second: Fit) -> bool:
    """Say whether the likelihoods of two fits, and so their AIC, can be compared."""
    return first.likelihood_kind == second.likelihood_kind and same_responses(first, second)


def same_rows(first: Fit, second: Fit) -> bool:
    """Say whether two fits have the same responses and weights, row for row if both hold them."""
    a, b = first.sample.in_memory, second.sample.in_memory
    if a and b:
        return (
            a.data.is_in_step_with(b.data)
            and _same(a.observed, b.observed)
            and _same(a.weights, b.weights)
        )
    logs = [fit.sample.tally.log_weights for fit in (first, second)]
    return same_responses(first, second) and math.isclose(*logs, abs_tol=1e-9 * first.nobs)


def adds_columns(small: Fit, large: Fit) -> bool:
    """Say whether one fit plainly has every column of another, and the same offset and effects."""
    variables = large.spec.variables
    keys = (small.spec.terms if small.spec.random else small.spec.request).variables
    if not set(small.layout.names) <= set(large.layout.names) or any(
        variables.get(key) != small.spec.variables[key] for key in keys
    ):
        return False
    absorbed = [
        [*zip(s.absorbed_labels, s.layout.absorbs, strict=True)] for s in (small.spec, large.spec)
    ]
    if absorbed[0] != absorbed[1]:
        return False
    a, b = small.sample.in_memory, large.sample.in_memory
    if a and b:
        pairs = [(a.values[key], b.values[key]) for key in keys]
        pairs += zip(a.groups[: len(absorbed[0])], b.groups, strict=False)
        pairs += [(each, b.slopes[f]) for f, each in a.slopes.items()]
        return _same(a.offset, b.offset) and all(_same(*pair) for pair in pairs)
    offsets = [{node.key for node in fit.spec.terms.offsets} for fit in (small, large)]
    ours, theirs = (fit.typical.numbers if fit.typical else {} for fit in (small, large))
    return offsets[0] == offsets[1] and all(
        _close([ours[name].mean], [theirs[name].mean], ours[name].spread)
        for name in ours.keys() & theirs.keys()
    )


def spans(small: Fit, large: Fit, which: str) -> bool:
    """Say whether the larger model can fit exactly a random prediction of the smaller."""
    a, b = (fit.sample.rows(f"checking that {which} are nested") for fit in (small, large))
    solution, random = small.solution, np.random.default_rng(0)
    direction = solution.inverse @ random.uniform(1, 2, solution.rank)
    parts: list[Any] = [
        times(a.matrix(small.layout), small.predictor.shift, solution.padded(direction, extra=1)),
        a.add_effects(np.zeros(a.n), [random.normal(size=size) for size in small.layout.absorbs]),
    ]
    if a.offset is not None or b.offset is not None:
        parts.append((0 if a.offset is None else a.offset) - (0 if b.offset is None else b.offset))
    root = 1.0 if b.weights is None else np.sqrt(b.weights)
    target = sum(part / (column_norms((part * root)[:, None])[0] or 1) for part in parts)
    sample = InMemorySample(b.regressing(np.asarray(target), b.weights))
    return least_squares(large.spec, large.layout, sample).rss < 1e-10


def _same(a: Any, b: Any) -> bool:
    if a is None or b is None:
        return a is b
    return a.__array_interface__ == b.__array_interface__ or np.array_equal(a, b)


def _close(a: Any, b: Any, spread: float) -> bool:
    return bool(np.allclose(a, b, rtol=1e-12, atol=1e-10 * spread))
