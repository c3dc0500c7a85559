"""Profile intervals: where the least deviance, with one coefficient held, has risen enough."""

import math
from functools import partial

import numpy as np

from regress.errors import listing, warn
from regress.estimators.fit import Fit
from regress.estimators.glm.fit import GeneralizedFit
from regress.estimators.glm.iteration import Control, Optimum, descend
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.separation import find_separation
from regress.linalg.arrays import Floats, Ints, column_norms
from regress.linalg.solution import Solution
from regress.progress import progress
from regress.tails import t_multiplier

_CLOSE = 1e-3  # on the scale of z; one more step of Newton's then leaves about its square
_BEATEN = 1e-3  # a loss that is lower by so much is in another valley
_MOST_TRIALS = 60
_FARTHEST = 200  # in typical changes of the linear predictor; an end beyond it is infinite


def profile_intervals(fit: GeneralizedFit, at: Ints, level: float, control: Control) -> Floats:
    """Return the two ends for each coefficient. As in R, the cut-off is the normal's."""
    fit.sample.need_passes('a profile interval, unlike method="wald",')
    ends, coefficients = np.full((len(at), 2), np.nan), fit.coefficients
    cutoff = t_multiplier(level, math.inf) * math.sqrt(fit.dispersion)
    if not cutoff > 0 or fit.is_perfect:
        return ends
    control = control._replace(
        cautious=True,
        by_prediction=True,
        tol=min(control.tol, 1e-6 * cutoff**2 / (fit.deviance + 0.1)),
    )
    with progress("profile intervals", len(at)) as advance, fit.sample.checks_data_once():
        finite = _Profiler.of_finite(fit, control)
        for row, j in enumerate(at.tolist()):
            if math.isfinite(coefficients[j]):
                ends[row] = [finite.around_estimate(fit, j, side * cutoff) for side in (-1, 1)]
            elif math.isinf(coefficients[j]):
                end = _Profiler.of_infinite(fit, j, control).from_infinity(fit, j, cutoff)
                ends[row] = (end, math.inf) if coefficients[j] > 0 else (-math.inf, end)
            else:  # it could run off either way
                ends[row] = -math.inf, math.inf
            advance(1)
    warn_of_lost_ends(fit, at, ends)
    finite.warn_if_beaten()
    return ends


def warn_of_lost_ends(fit: Fit, at: Ints, ends: Floats) -> None:
    """Name the coefficients, among those `at`, whose intervals have an end of NaN."""
    if len(lost := at[np.isnan(ends).any(axis=1)]):
        names = listing([fit.names[j] for j in lost])
        warn(
            f"the likelihood cannot be followed to an end of the interval of {names}, which is NaN."
        )


def signed_roots(fit: GeneralizedFit, control: Control) -> Floats:
    """Return the signed root of the rise in deviance when each finite coefficient is held at 0."""
    roots = np.full(len(fit.names), np.nan)
    with progress("likelihood ratios", fit.rank) as advance, fit.sample.checks_data_once():
        profiler = _Profiler.of_finite(fit, control._replace(cautious=True))
        for j in np.flatnonzero(np.isfinite(fit.coefficients)).tolist():
            roots[j] = profiler.at_zero(fit, j)
            advance(1)
    profiler.warn_if_beaten()
    return roots


class _Profiler:
    def __init__(self, objective: Objective, fit: GeneralizedFit, control: Control) -> None:
        self.objective, self.control = objective, control
        self.best = fit.solution.padded(fit.solution.shifted_coefficients, extra=1)
        self.least = fit.deviance + objective.penalty_at(self.best)
        if objective.has_minimum:  # the deviance is of the step before, and is not level there
            self.least = self._loss(self.best)
        self.is_beaten = False  # whether some point has proved better than the estimate

    @classmethod
    def of_finite(cls, fit: GeneralizedFit, control: Control) -> "_Profiler":
        """A finite coefficient's profile is that of the rows which are not separated."""
        sample = fit.sample
        if fit.separation is not None:
            sample = sample.through(partial(fit.separation.others, fit.layout))
        objective = fit.objective(fit.layout, sample)
        objective.resume(fit.solution, fit.sweep)
        return cls(objective, fit, control)

    @classmethod
    def of_infinite(cls, fit: GeneralizedFit, j: int, control: Control) -> "_Profiler":
        """An infinite one's is that of the rows which cannot be separated while it is held."""
        objective = fit.objective(fit.layout, fit.sample)
        errors = (whole := objective.regression(lambda rows: rows)[0]).unscaled_errors
        objective.shifted(np.zeros(whole.width))
        zeros = np.eye(whole.width + 1)[np.append(fit.aliased, False)]
        own = _combination(objective, j)[: whole.width + 1] / errors[whole.kept == j]
        rows = [zeros * np.append(column_norms(whole.triangle), 0), own]
        constrained = objective.on(fit.sample)
        constrained.shift = objective.shift
        constrained.penalty = np.vstack(
            rows if objective.penalty is None else [*rows, objective.penalty]
        )
        if (separation := find_separation(constrained)) is not None:
            objective = objective.on(fit.sample.through(partial(separation.others, fit.layout)))
        return cls(objective, fit, control)

    def around_estimate(self, fit: GeneralizedFit, j: int, target: float) -> float:
        """Return the value at which the signed root of the rise in deviance is `target`."""
        (point, along, error), side = self._start(fit.solution, j), math.copysign(1, target)
        return self._search(j, point, along, side, abs(target) * error, abs(target), math.inf)

    def at_zero(self, fit: GeneralizedFit, j: int) -> float:
        """Return the signed root at zero."""
        (point, along, _), estimate = self._start(fit.solution, j), fit.coefficients[j]
        starts = [point - estimate * along, 0 * point]
        found = self._constrained(j, min(starts, key=self._loss))
        if found is None or found.loss < self.least - _BEATEN:
            return math.nan
        return math.copysign(max(found.loss - self.least, 0) ** 0.5, estimate)

    def warn_if_beaten(self) -> None:
        """Firth's penalty, unlike a deviance, can have several valleys."""
        if self.is_beaten:
            warn(
                "the penalized likelihood has a higher peak than the one at these estimates, so "
                "its tests and intervals are unreliable, and a test that reaches that peak is NaN. "
                "The data are too sparse for this model: leave out terms, or merge rare levels."
            )

    def _loss(self, point: Floats) -> float:
        return float(np.nan_to_num(self.objective.at(point, gather="nothing").loss, nan=math.inf))

    def from_infinity(self, fit: GeneralizedFit, j: int, cutoff: float) -> float:
        """Return an infinite coefficient's finite end, or the other infinity if it has none."""
        objective, side = self.objective, -math.copysign(1, fit.coefficients[j])
        base, sweep = objective.solution(objective.at(None), None)
        if base.tied_to(base.aliased & ~fit.aliased)[j]:  # any value does as well as any other
            return side * math.inf
        objective.resume(base, sweep)
        point, along, error = self._start(base, j)
        unit = error * math.sqrt(fit.nobs) / 4
        for doublings in range(30):  # first go far enough towards infinity to be inside
            if (found := self._constrained(j, point)) is None:
                return math.nan
            point, along = found.point, along if found.step.along is None else found.step.along
            if found.loss - self.least < cutoff**2:
                return self._search(j, point, along, side, unit, cutoff, _FARTHEST * unit)
            point = point - side * unit * 2**doublings * along
        return math.nan

    def _start(self, solution: Solution, j: int) -> tuple[Floats, Floats, float]:
        """Return a solution's point, the best way to raise a coefficient by one, and its error."""
        i = int(np.searchsorted(solution.kept, j))
        error, lifted = solution.unscaled_errors[i], self.objective.lifted
        along = solution.padded(solution.inverse @ (solution.root[i] / error) / error, extra=1)
        point = solution.padded(solution.shifted_coefficients, extra=1)
        return lifted(point, whole=True), lifted(along), error

    def _search(
        self,
        j: int,
        inside: Floats,
        along: Floats,
        side: float,
        distance: float,
        cutoff: float,
        farthest: float,
    ) -> float:
        """Go outwards from a point inside the interval, by Newton's method within a bracket."""
        origin, low, high = float(_combination(self.objective, j) @ inside), 0.0, math.inf
        for _ in range(_MOST_TRIALS):
            guess = math.nan
            if (found := self._constrained(j, inside + side * (distance - low) * along)) is None:
                high = distance
            else:
                root = math.sqrt(max(found.loss - self.least, 0))
                if (slope := side * found.step.pull) > 0 and root > 0:
                    guess = distance + (cutoff - root) * root / slope
                    if abs(cutoff - root) < _CLOSE * cutoff:
                        return origin + side * guess
                if root > cutoff:
                    high = distance
                elif distance > farthest:
                    return side * math.inf
                else:
                    low = distance
                    inside = found.point
                    along = along if found.step.along is None else found.step.along
            if high - low < 1e-9 * high < math.inf:
                break
            if not low < guess < min(high, 3 * distance):
                guess = (low + high) / 2 if high < math.inf else 2 * distance
            distance = guess
        return math.nan

    def _constrained(self, j: int, point: Floats) -> Optimum | None:
        objective, constraint = self.objective, _combination(self.objective, j)
        found = descend(objective, point, objective.at(point), self.control, constraint)
        if found is None and objective.family.of_counts and not objective.family.least_root:
            objective.family = objective.family.with_least_weight()
            return self._constrained(j, point)
        for base in (self.best, 0 * point) * objective.is_rugged:
            start = base.copy()
            start[j] += constraint @ (point - base)
            other = descend(objective, start, objective.at(start), self.control, constraint)
            found = other if other and not (found and found.loss < other.loss + 1e-6) else found
        if found and objective.has_minimum and found.loss < self.least - _BEATEN:
            self.is_beaten = True
        return found


def _combination(objective: Objective, j: int) -> Floats:
    """Return the combination of a point that is one coefficient."""
    layout, shift = objective.layout, objective.shift
    assert shift is not None
    weights = np.append(-shift * (j == 0 and layout.intercept), np.zeros(sum(layout.absorbs)))
    weights[j] = 1
    return weights
