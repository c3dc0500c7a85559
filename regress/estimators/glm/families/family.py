"""What a family must give: a variance, a deviance and a likelihood. The rest follows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from regress.design.rows import Rows
from regress.design.spec import ResponseKind
from regress.errors import DataError
from regress.estimators.glm.families.numerics import (
    TINY,
    is_whole,
)
from regress.estimators.links import LINKS, Link
from regress.linalg.arrays import Floats
from regress.numerals import format_number


class Working(NamedTuple):
    """What each row, of weight one, brings to a step of the iteration."""

    root: Floats  # the root of its working weight, with the sign of the link's slope
    pearson: Floats  # its Pearson residual; over `root`, its working residual
    deviance: Floats  # NaN if its mean is out of range

    @property
    def residuals(self) -> Floats:
        """The working residuals; zero for a row that has no weight."""
        root = self.root if self.root.all() else np.where(self.root, self.root, np.inf)
        return self.pearson / root


class ResponseSummary(NamedTuple):
    """What some rows show of the response."""

    whole: bool  # its counts are whole numbers
    binary: bool  # it is only 0 and 1
    weight: float
    total: float  # weighted

    @property
    def mean(self) -> float:
        """The weighted mean."""
        return self.total / (self.weight or 1)

    def merge(self, other: "ResponseSummary") -> "ResponseSummary":
        """Return what two sets of rows show."""
        whole, binary = self.whole and other.whole, self.binary and other.binary
        return ResponseSummary(whole, binary, self.weight + other.weight, self.total + other.total)


@dataclass(frozen=True)
class Family(ABC):
    """A variance function with its deviance, and a link."""

    name: str
    link: Link
    binary: bool = False  # the response is known to be only 0 and 1, which allows shortcuts
    theta: float | None = None  # of the negative binomial
    observed: bool = False  # whether a step is to use the observed information, as Newton's does
    least_root: float = 0.0  # of a row's weight in a step

    links: ClassVar[tuple[str, ...]]  # the first is the default
    of_counts: ClassVar[bool] = False
    response: ClassVar[Literal["number", "binomial"]] = "number"
    rule: ClassVar[str] = ""  # says what `allows` allows
    other_models: ClassVar[str] = ""  # what to use for whole numbers that it does not allow

    @property
    def response_kind(self) -> ResponseKind:
        """What the response may be."""
        low, high = self.link.limits
        limits = (low, high)[: 1 + (high == 1)] if low == 0 and self.of_counts else ()
        return ResponseKind(self.response, limits)

    @property
    def shown_options(self) -> dict[str, str]:
        """The options that name it in a call."""
        link = {} if self.link.name == self.links[0] else {"link": f'"{self.link.name}"'}
        return {"family": f'"{self.name}"', **link}

    @property
    def is_quasi(self) -> bool:
        """Whether it has only a variance, and no likelihood."""
        return self.name.startswith("quasi")

    @property
    def has_dispersion(self) -> bool:
        """Whether the variance has a factor that is to be estimated."""
        return self.is_quasi or not self.of_counts

    @property
    def has_edge(self) -> bool:
        """Whether the best fit may put a mean on the edge of its range, at a finite predictor."""
        return self.of_counts and self.link.limits != LINKS[self.links[0]].limits

    @property
    def has_one_optimum(self) -> bool:
        """Whether the deviance is sure to have no other valley, so that any start will do."""
        return self.link.name != "cauchit" if self.of_counts else self.link.name == self.links[0]

    @property
    def is_least_squares(self) -> bool:
        """Whether the deviance is the squared distance of the response from the predictor."""
        return False

    @property
    def is_canonical(self) -> bool:
        """Whether the link is the one for which the observed information is the expected."""
        return self.link.name == self.links[0] and self.theta is None

    @property
    def gains_by_newton(self) -> bool:
        """Whether Newton's step may be better than the scoring step that is now taken."""
        return not (self.is_canonical or self.observed or self.has_edge)

    @property
    def title(self) -> str:
        """Its name in a printout."""
        return self.name

    def allows(self, low: Any, high: Any) -> Any:
        """Say whether responses from `low` to `high` are in range."""
        return True

    def start(self, y: Floats, weights: Floats | float) -> Floats:
        """Return R's first guess at the means."""
        return y

    @abstractmethod
    def variance(self, mu: Floats) -> Floats:
        """Return the variance for a dispersion of one; NaN for a mean out of range."""

    @abstractmethod
    def variance_slope(self, mu: Floats) -> Floats:
        """Return the derivative of `variance`."""

    @abstractmethod
    def deviance(self, y: Floats, mu: Floats) -> Floats:
        """Return twice the log-likelihood ratio of each row, for a weight of one."""

    @abstractmethod
    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        """Return the log-likelihood of rows of positive weight, with the dispersion at `scale`."""

    def scale(self, deviance: float, weight: float, n: int) -> float:
        """Return the dispersion at which R evaluates the likelihood."""
        return deviance / weight

    def scaled_deviances(self, deviances: Floats, dispersion: float, n: int) -> Floats:
        """Return minus twice the log-likelihood up to a constant, as R's ``drop1`` has it."""
        return deviances / dispersion

    def working(self, y: Floats, eta: Floats) -> Working:
        """Linearize the model about a linear predictor."""
        mu = self.mean(eta)
        spread = np.sqrt(self.variance(mu))
        deviance = self.deviance(y, mu) + 0 * spread
        return Working(self.link.slope(eta, mu) / spread, (y - mu) / spread, deviance)

    def for_step(self, y: Floats, eta: Floats) -> Working:
        """Return `working` with the weights that a step is to use. The scores stay the same."""
        if not (self.observed or self.least_root):
            return self.working(y, eta)
        root, pearson, deviance = self.working(y, eta)
        weights = np.fmax(self.information(y, eta), root**2 / 100) if self.observed else root**2
        own = np.maximum(np.sqrt(weights), self.least_root)
        return Working(own, pearson * (root / np.where(own, own, 1)), deviance)

    def score(self, y: Floats, eta: Floats) -> Floats:
        """Return minus half the derivative of each row's deviance by its predictor.

        It is (y - mu) mu' / V. As in `information`, `eta` has any shape to which `y` broadcasts.
        """
        mu = self.mean(eta)
        return (y - mu) * self.link.slope(eta, mu) / self.variance(mu)

    def information(self, y: Floats, eta: Floats) -> Floats:
        """Return half the second derivative of each row's deviance by its predictor.

        It is (mu'² - (y - mu) (mu'' - mu'² V' / V)) / V, whose expectation is the working weight.
        """
        mu = self.mean(eta)
        slope, variance = self.link.slope(eta, mu), self.variance(mu)
        ratio = slope / variance
        bend = self.link.curvature(eta, mu) - slope * ratio * self.variance_slope(mu)
        return slope * ratio - (y - mu) * bend / variance

    def mean(self, eta: Floats) -> Floats:
        """Return the inverse link, kept off a limit of zero."""
        mu = self.link.inverse(eta)
        return np.maximum(mu, TINY, out=mu) if self.link.limits[0] == 0 else mu

    def sides(self, y: Floats) -> Floats:
        """Return -1 or 1 for a response that only an infinite predictor fits, and else 0."""
        return (y >= self.link.limits[1]) * 1.0 - (y <= self.link.limits[0])

    def look(self, rows: Rows) -> ResponseSummary:
        """Describe a response, or refuse it if it is out of range."""
        y, weights = rows.y, rows.weights
        low, high = (float(y.min()), float(y.max())) if rows.n else (1, 1)
        if not self.allows(low, high):
            wrong = np.flatnonzero(np.logical_not(self.allows(y, y)))
            raise DataError(
                f"for the {self.name} family, the response must be {self.rule}, but it is "
                f"{format_number(y[wrong[0]], 7)}{', and so on,' * (len(wrong) > 1)} in "
                f"{rows.named(wrong)}.{self.other_models * is_whole(y)}"
            )
        whole = not self.of_counts or is_whole(y)
        binary = self.of_counts and whole and high <= 1
        if weights is None:
            return ResponseSummary(whole, binary, rows.n, float(y.sum()))
        return ResponseSummary(
            whole, binary, float(weights.sum()), float(np.einsum("i,i->", weights, y))
        )

    def with_least_weight(self) -> Self:
        """Return the family whose steps never lose sight of a row."""
        return replace(self, least_root=1e-7)

    def having(self, seen: ResponseSummary) -> Self:
        """Return the family for a response that has been looked at."""
        return replace(self, binary=True) if seen.binary else self
