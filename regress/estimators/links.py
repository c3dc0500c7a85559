"""Links between the mean of a response and a linear predictor, under R's names."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from regress.linalg.arrays import Floats

# The log of a chance that is too small for a double, with its first two derivatives.
Tail = Callable[[Floats], tuple[Any, Any, Any]]


class InverseLink(ABC):
    """The map from the linear predictors of some rows to their means.

    With classes, both have a second axis: a column for each equation, and one for each class.
    """

    name: str
    classes: Sequence[str] = ()
    is_ordered = False  # whether it is the link of the cumulative chances of the classes

    @property
    def equations(self) -> Sequence[str]:
        """The names of the linear predictors of a model with classes."""
        return self.classes

    @property
    def is_identity(self) -> bool:
        """Whether the mean is the linear predictor."""
        return self is IDENTITY

    @abstractmethod
    def mean(self, eta: Floats) -> Floats:
        """Return the means for any predictors, infinite or out of range too."""

    @abstractmethod
    def jacobian(self, eta: Floats) -> Floats:
        """Return the derivatives of `mean`: rows by classes by equations."""

    @abstractmethod
    def jacobian_slope(self, eta: Floats, move: Floats) -> Floats:
        """Return the derivative of `jacobian` as each row's predictors move in some direction."""

    def interval(self, low: Floats, high: Floats) -> list[Floats]:
        """Return the ends of an interval for one mean, from those for its one predictor."""
        return [self.mean(low), self.mean(high)]


@dataclass(frozen=True, eq=False)
class Link(InverseLink):
    """A link of one mean, its inverse, and the derivatives of the inverse."""

    name: str
    of: Callable[[Floats], Floats]  # of the mean
    inverse: Callable[[Floats], Floats]
    slope: Callable[[Floats, Floats], Floats]  # of the linear predictor and the mean
    curvature: Callable[[Floats, Floats], Floats]
    limits: tuple[float, float] = (-math.inf, math.inf)  # the means that no finite predictor gives
    complement: Callable[[Floats], Floats] | None = None  # one less the mean, if that loses digits
    # A row at a limit has a working residual of at least twice this, short of underflow.
    still: float = 0.5
    tails: tuple[Tail, ...] = ()  # where the mean underflows, and then where its complement does

    def mean(self, eta: Floats) -> Floats:
        if self.inverse is _same:
            return eta
        with np.errstate(all="ignore"):
            return self.inverse(eta)

    def slopes(self, eta: Floats) -> Floats:
        """Return the derivative of `mean`."""
        with np.errstate(all="ignore"):
            return np.where(np.isinf(eta), 0, self.slope(eta, self.inverse(eta)))

    def jacobian(self, eta: Floats) -> Floats:
        return self.slopes(eta)[:, None, None]

    def jacobian_slope(self, eta: Floats, move: Floats) -> Floats:
        with np.errstate(all="ignore"):
            bends = self.curvature(eta, self.inverse(eta)) * move
        return np.where(np.isinf(eta), 0, bends)[:, None, None]

    def interval(self, low: Floats, high: Floats) -> list[Floats]:
        if self.name == "sqrt":
            low = np.maximum(low, 1e-300)
        if self.name not in ("inverse", "1/mu^2"):
            return super().interval(low, high)
        # These fall as the predictor rises, and are unbounded where it nears zero.
        return [self.mean(high), np.where((low <= 0) & (high > 0), np.inf, self.mean(low))]

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)


def _same(values: Floats) -> Floats:
    return values


IDENTITY = Link(
    "identity", _same, _same, lambda eta, _: np.ones_like(eta), lambda eta, _: np.zeros_like(eta)
)


def _logistic(eta: Floats) -> Floats:
    """Several times as fast as scipy's ``expit``."""
    odds = np.exp(np.minimum(eta, 700))
    odds /= odds + 1
    return odds


def _normal_density(eta: Floats) -> Floats:
    return np.exp(eta * eta / -2) / math.sqrt(2 * math.pi)


def _gumbel_density(eta: Floats) -> Floats:
    capped = np.minimum(eta, 700)
    return np.exp(capped - np.exp(capped))


def _exponential_tail(eta: Floats) -> tuple[Any, Any, Any]:
    return eta, 1.0, 0.0


def _normal_tail(eta: Floats) -> tuple[Any, Any, Any]:
    mills = math.sqrt(2 / math.pi) / special.erfcx(eta / -math.sqrt(2))
    return special.log_ndtr(eta), mills, -1 + eta**-2


def _gumbel_tail(eta: Floats) -> tuple[Any, Any, Any]:
    return (-np.exp(eta),) * 3


def _mirrored(tail: Tail, eta: Floats) -> tuple[Any, Any, Any]:
    log, slope, bend = tail(-eta)
    return log, -slope, bend


def _positive(eta: Floats) -> Floats:
    return np.where(eta >= 0, eta, np.nan)


LINKS = {
    link.name: link
    for link in (
        IDENTITY,
        Link(
            "log",
            np.log,
            np.exp,
            lambda _, mu: mu,
            lambda _, mu: mu,
            (0, math.inf),
            tails=(_exponential_tail,),
        ),
        Link(
            "logit",
            lambda mu: np.log(mu / (1 - mu)),
            _logistic,
            lambda eta, mu: mu * _logistic(-eta),
            lambda _, mu: mu * (1 - mu) * (1 - 2 * mu),
            (0, 1),
            lambda eta: _logistic(-eta),
            tails=(_exponential_tail, partial(_mirrored, _exponential_tail)),
        ),
        Link(
            "probit",
            special.ndtri,
            special.ndtr,
            lambda eta, _: _normal_density(eta),
            lambda eta, _: -eta * _normal_density(eta),
            (0, 1),
            lambda eta: special.ndtr(-eta),
            0.03,
            (_normal_tail, partial(_mirrored, _normal_tail)),
        ),
        Link(
            "cloglog",
            lambda mu: np.log(-np.log1p(-mu)),
            lambda eta: -np.expm1(-np.exp(np.minimum(eta, 700))),
            lambda eta, _: _gumbel_density(eta),
            lambda eta, _: -np.expm1(np.minimum(eta, 700)) * _gumbel_density(eta),
            (0, 1),
            lambda eta: np.exp(-np.exp(np.minimum(eta, 700))),
            0.005,
            (_exponential_tail, _gumbel_tail),
        ),
        Link(
            "cauchit",
            lambda mu: np.tan(np.pi * (mu - 0.5)),
            lambda eta: np.arctan2(1, -eta) / np.pi,
            lambda eta, _: 1 / (np.pi * (1 + eta * eta)),
            lambda eta, _: -2 * eta / (np.pi * (1 + eta * eta) ** 2),
            (0, 1),
            lambda eta: np.arctan2(1, eta) / np.pi,
        ),
        Link(
            "sqrt",
            np.sqrt,
            lambda eta: _positive(eta) ** 2,
            lambda eta, _: 2 * eta,
            lambda eta, _: np.full_like(eta, 2),
        ),
        Link(
            "inverse", np.reciprocal, np.reciprocal, lambda _, mu: -mu * mu, lambda _, mu: 2 * mu**3
        ),
        Link(
            "1/mu^2",
            lambda mu: mu**-2.0,
            lambda eta: _positive(eta) ** -0.5,
            lambda _, mu: mu**3 / -2,
            lambda _, mu: 0.75 * mu**5,
        ),
    )
}


def _named(name: str) -> Link:
    return LINKS[name]
