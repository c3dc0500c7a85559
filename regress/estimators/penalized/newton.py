"""A penalized likelihood, by proximal Newton steps, for many lambdas in each pass over the rows.

The family gives each row's score s and information v. With g = X'Ws and H = X'WVX at b, the next
point minimizes the penalized quadratic, exactly (Lee, Sun and Saunders 2014):

    c'Hc / 2 - (g + Hb)'c + lambda (lasso'|c| + ridge'c² / 2)

A gradient is cheap and a Hessian is not, so neighbouring lambdas share one, and keep it for as long
as their steps shrink quickly. The solution is exact all the same, since the gradients are.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from regress.errors import DataError
from regress.estimators.glm.families import Family
from regress.estimators.penalized.blocks import LARGEST_ETA, DenseBlock, Passes
from regress.estimators.penalized.penalty import ScaledPenalty, first_guesses
from regress.linalg.active_set import minimize
from regress.linalg.arrays import Bools, Floats, Ints, gram_of
from regress.linalg.quadratics import Grams, Quadratics, Weighted
from regress.progress import progress

_MOST_PASSES = 200
_SLOW = 0.08  # a step that is longer, for the one before, calls for a new Hessian
_SAFE = 1e-6  # a shorter step is within rounding of no gain
_SHARED = 8  # by so many lambdas, at first
_MOST_CELLS = 30_000_000  # of the Hessians that are held together


class Training(NamedTuple):
    """The rows to fit. Wide ones are one block, with a row of weights for each problem."""

    rows: Passes | DenseBlock
    weight: float
    mean: float  # of the response


class Hessians(NamedTuple):
    """Some Hessians, or for wide data their weights; and the one that each lambda uses."""

    pool: Floats
    which: Ints


class Likelihood(NamedTuple):
    """The penalized likelihood of some rows."""

    training: Training
    family: Family
    scaled: ScaledPenalty
    tolerance: float  # for the error of a scaled coefficient

    def solve(
        self, lambdas: Floats, start: Floats, hessians: Hessians | None
    ) -> tuple[Floats, Hessians | None]:
        """Return the coefficients for each lambda, from one `start` for all or one for each."""
        starts = np.broadcast_to(start, (len(lambdas), start.shape[-1]))
        if starts.size * start.shape[-1] > _MOST_CELLS and len(lambdas) > 1:
            half = len(lambdas) // 2
            first = self.solve(lambdas[:half], starts[:half] if start.ndim > 1 else start, None)[0]
            later = starts[half:] if start.ndim > 1 else first[-1]
            rest = self.solve(lambdas[half:], later, None)[0]
            return np.vstack([first, rest]), None
        newton = _Newton(self, lambdas, hessians)
        return newton.run(starts), newton.hessians

    def run(self, lambdas: Floats, starts: Floats) -> Floats:
        """Return the coefficients for each row of `scaled`, which has its own lambda and start."""
        return _Newton(self, lambdas).run(starts)


class _Newton:
    """The iteration, on scaled columns. Each problem has a point, and a trial beyond it."""

    def __init__(
        self, problem: Likelihood, lambdas: Floats, hessians: Hessians | None = None
    ) -> None:
        training, family, scaled, self._tolerance = problem
        count, width = len(lambdas), scaled.scales.shape[1]
        self._training, self._family = training, family
        self._scaled = ScaledPenalty(*(np.broadcast_to(each, (count, width)) for each in scaled))
        # Dividing the objective by this brings a Hessian's diagonal near one.
        self._variance = typical_information(family, training.mean)
        self._lambdas, self._scales = lambdas / self._variance, self._scaled.scales
        self._points, self._trials, self._gradients = np.zeros((3, count, width))
        self._sizes, self._stale = np.full(count, np.inf), np.full(count, hessians is None)
        rows = training.rows
        shape = (count, len(rows.y)) if isinstance(rows, DenseBlock) else (count, width, width)
        pool, which = hessians or (np.zeros(shape), np.arange(count))
        self.hessians = Hessians(pool.copy(), which[:count].copy())

    def run(self, starts: Floats) -> Floats:
        """Return the coefficients for each lambda."""
        self._trials[:] = self._scaled.of(starts)
        todo = np.arange(len(self._lambdas))
        cheap = isinstance(self._training.rows, DenseBlock)  # then a Hessian is only its weights
        alike = not cheap and bool(self._stale.all() and (starts == starts[0]).all())
        with (
            progress("lambdas", len(todo)) as advance,
            np.errstate(over="ignore", invalid="ignore"),
        ):
            for passes in range(_MOST_PASSES):
                cold = passes == 0 and alike
                shared = 1 if cheap else max(_SHARED >> max(passes // 3 - 1, 0), 1)
                if len(moving := self._try(todo, len(todo) if cold else shared, cold)):
                    errors = self._step(moving, cold)
                    self._stale[moving] |= cheap
                    advance(len(done := moving[errors <= self._tolerance]))
                    if not len(todo := np.setdiff1d(todo, done, assume_unique=True)):
                        return self._trials * self._scales
        lam = self._lambdas[todo[0]] * self._variance
        raise DataError(f"the fit does not converge at lambda = {lam:.4g}. Use larger lambdas.")

    def _try(self, todo: Ints, shared: int, cold: bool) -> Ints:
        """Make a pass. Move to the trials that gain, and return those; halve the other steps."""
        training, (pool, which), renewed = self._training, self.hessians, todo[self._stale[todo]]
        _, first, counts = np.unique(renewed // shared, return_index=True, return_counts=True)
        owners = renewed[first + (0 if cold else counts // 2)]
        tried, places = todo[:1] if cold else todo, np.searchsorted(todo, owners)
        trials, rows = self._trials[tried] * self._scales[tried], training.rows
        task = partial(_derivatives, self._family, trials, places, isinstance(rows, DenseBlock))
        if isinstance(rows, DenseBlock):
            found = task(rows._replace(weights=rows.weights[todo]))
        else:
            found = rows(task)
        found /= training.weight * self._variance
        gradients = found[: trials.size].reshape(trials.shape) * self._scales[todo]
        improved = self._improves(todo, gradients)
        sound = improved[places]
        pool[owners[sound]] = found[trials.size :].reshape(len(owners), *pool.shape[1:])[sound]
        which[renewed[sound.repeat(counts)]] = owners[sound].repeat(counts[sound])
        back, moving = todo[~improved], todo[improved]
        self._trials[back], self._stale[back] = (self._points[back] + self._trials[back]) / 2, True
        self._points[moving], self._gradients[moving] = self._trials[moving], gradients[improved]
        return moving

    def _improves(self, at: Ints, gradients: Floats) -> Bools:
        """Judge each step by the slopes at its ends, which keep more digits than a likelihood."""
        points, trials, scaled = self._points[at], self._trials[at], self._scaled
        step, sizes = trials - points, self._sizes[at]
        costs = np.einsum("ij,ij->i", np.abs(trials) - np.abs(points), scaled.lasso[at])
        costs += np.einsum("ij,ij->i", step * (trials + points), scaled.ridge[at]) / 2
        first, last = (
            np.einsum("ij,ij->i", each, step) - self._lambdas[at] * costs
            for each in (self._gradients[at], gradients)
        )
        return (last >= -first / 2) | (sizes < _SAFE) | (sizes == np.inf)

    def _step(self, at: Ints, cold: bool) -> Floats:
        """Find the next trials, and return roughly how far they still are from the solutions."""
        (pool, which), rows, scales = self.hessians, self._training.rows, self._scales
        used, own = np.unique(which[at], return_inverse=True)
        matrices: Quadratics
        if isinstance(rows, DenseBlock):
            matrices = Weighted(rows.columns, pool[used], scales[used])
        else:
            matrices = Grams(pool[used] * np.outer(scales[0], scales[0]))
        points, lambdas = self._points[at], self._lambdas[at]
        right = self._gradients[at] + matrices.times(own, points)
        guesses = points
        if cold:
            (guesses,) = first_guesses(matrices, right[:1], self._scaled.take(0), lambdas)
        problems = self._scaled.problems(at, right, lambdas)._replace(which=own)
        self._trials[at] = minimize(matrices, problems, guesses)
        sizes = np.linalg.norm(self._trials[at] - points, axis=1)
        ratios = np.where(self._sizes[at] < np.inf, sizes / self._sizes[at], np.nan)
        self._sizes[at], self._stale[at] = sizes, (ratios > _SLOW) | cold
        shrinking = np.fmin(2 * ratios, 1)
        if isinstance(rows, DenseBlock):  # every step has a new Hessian, which squares the ratio
            return sizes * np.maximum(shrinking**2, 1e-4)
        return sizes * np.maximum(shrinking, 0.01)


def typical_information(family: Family, mean: float) -> float:
    """Return the information of a row whose response, and whose fit, are the mean."""
    y = np.array([mean])
    return float(family.information(y, family.link.of(y))[0])


def _derivatives(
    family: Family, points: Floats, wanted: Ints, is_wide: bool, block: DenseBlock
) -> Floats:
    """Return the gradients and then the Hessians that are wanted, in one vector to be added up."""
    gradients, weights = np.zeros_like(points), np.empty((len(wanted), len(block.y)))
    for at, part in block.parts(len(points)):
        eta = part.linear(points)
        np.minimum(eta, LARGEST_ETA, out=eta)
        np.multiply(family.information(part.y, eta[wanted]), part.weights, out=weights[:, at])
        gradients += part.gradients(family, eta)
    hessians = weights if is_wide else [gram_of(block.columns * each) for each in np.sqrt(weights)]
    return np.concatenate([gradients.ravel(), np.ravel(hessians)])
