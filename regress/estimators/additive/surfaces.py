"""A criterion as a function of the log smoothing parameters, and of log theta if there is one."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from regress.estimators.additive.criteria import Criterion
from regress.estimators.additive.objective import SmoothObjective
from regress.estimators.additive.ridge import Quadratic, Ridge
from regress.estimators.glm.iteration import Control, descend
from regress.linalg.arrays import Floats

TOLERANCE = 1e-11  # of the deviance: so near its minimum, a quadratic stands in for it
_MOST_RESTARTS = 20


class Local(NamedTuple):
    """All that the rows say near one point."""

    point: Floats
    whole: Quadratic  # in all the columns
    quadratic: Quadratic  # in those that are not aliased
    theta: float | None = None
    by_theta: tuple[float, float, float] = (0.0, 0.0, 0.0)  # a constant, a slope and a curvature


class Spot:
    """A criterion at one point of the search, with any part of it that only theta moves."""

    def __init__(self, local: Local, criterion: Criterion) -> None:
        self.local, self.criterion = local, criterion
        self.value = criterion.value + local.by_theta[0]

    @property
    def gradient(self) -> Floats:
        """Its first derivatives."""
        own = self.criterion.gradient
        return own if self.local.theta is None else np.append(own, self.local.by_theta[1])

    @property
    def hessian(self) -> Floats:
        """Its second derivatives. Theta is all but orthogonal to the means."""
        if self.local.theta is None:
            return self.criterion.hessian
        hessian = np.pad(self.criterion.hessian, (0, 1))
        hessian[-1, -1] = self.local.by_theta[2]
        return hessian


class Surface:
    """The criterion of least squares, which needs no more of the rows."""

    def __init__(
        self, judge: Callable[[Ridge], Criterion], diagonals: Floats, local: Local
    ) -> None:
        self.judge, self.diagonals, self.local = judge, diagonals, local

    def __call__(self, parameters: Floats) -> Spot:
        """Return the criterion at some parameters."""
        return self.near(self.local, parameters)

    def near(self, local: Local, parameters: Floats) -> Spot:
        """Return the same as if the deviance were the quadratic of one point."""
        return Spot(local, self.judge(self.ridge(local.quadratic, parameters)))

    def ridge(self, quadratic: Quadratic, parameters: Floats) -> Ridge:
        """Return the penalized solve of a quadratic."""
        return Ridge(quadratic, self.diagonals, parameters[: len(self.diagonals)])


class IteratedSurface(Surface):
    """The criterion of any family, for which each point of the search has its own fit."""

    def __init__(self, surface: Surface, objective: SmoothObjective, control: Control) -> None:
        super().__init__(surface.judge, surface.diagonals, surface.local)
        self._objective = objective
        self._control = control._replace(tol=TOLERANCE, cautious=True, by_prediction=True)
        self._is_complete = False  # whether `local` has its tilt

    def __call__(self, parameters: Floats) -> Spot:
        objective, count = self._objective, len(self.diagonals)
        theta = math.exp(parameters[count]) if len(parameters) > count else None
        if theta != objective.family.theta:
            objective.family = replace(objective.family, theta=theta)
        objective.penalty = objective.layout.penalty(np.exp(parameters[:count]))
        if (point := self._minimum(self.local.point)) is None:
            return self.near(self.local._replace(by_theta=(math.nan, 0.0, 0.0)), parameters)
        if not (self._is_complete and point is self.local.point and theta == self.local.theta):
            self.local, self._is_complete = self._expanded(point, parameters), True
        return self.near(self.local, parameters)

    def _minimum(self, point: Floats) -> Floats | None:
        """The GLM's own rule is too loose where the response's units make the deviance tiny."""
        objective = self._objective
        for _ in range(_MOST_RESTARTS):
            if (found := descend(objective, point, objective.at(point), self._control)) is None:
                return None
            if found.step.decrement <= 2 * TOLERANCE * found.loss:
                break
            point = found.point
        return found and found.before

    def _expanded(self, point: Floats, parameters: Floats) -> Local:
        objective, at = self._objective, self._objective.columns
        around, sample, whole = (
            objective.around(point),
            objective.sample,
            objective.quadratic(point),
        )
        quadratic, theta = objective.on_free_columns(whole), objective.family.theta
        if not objective.family.is_canonical:
            quadratic = quadratic._replace(excess=sample.reduce(around.excess, add)[np.ix_(at, at)])
        criterion = self.judge(self.ridge(quadratic, parameters))
        if not math.isfinite(criterion.value):
            return Local(point, whole, quadratic, theta)
        root = objective.point_with(criterion.root)
        tilt = sample.reduce(partial(around.tilt, root, criterion.observed), add)[at]
        local = Local(point, whole, quadratic._replace(tilt=tilt), theta)
        if theta is None:
            return local
        sums, inverse = sample.reduce(partial(around.by_theta, root), add), criterion.ridge.inverse
        trace, slope, bend, constant = sums[-4:].tolist()
        slope += trace + float((tilt @ inverse) @ (sums[at] @ inverse))
        return local._replace(by_theta=(constant, slope, bend))
