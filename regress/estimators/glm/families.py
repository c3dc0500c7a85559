"""The distributions of a response. The iteration knows nothing else of them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import special

from regress.design.rows import Rows
from regress.design.spec import ResponseKind
from regress.errors import DataError
from regress.estimators.links import LINKS, Link
from regress.linalg.arrays import Floats
from regress.numerals import format_number
from regress.options import one_of

_TINY = 1e-200  # keeps a variance from underflowing, and a Pearson residual's square finite
_LOG_TINY = math.log(_TINY)
_UNBOUNDED = ("identity", "log", "inverse", "sqrt", "1/mu^2")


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
    rule: ClassVar[str] = ""  # says what `allows` allows
    other_models: ClassVar[str] = ""  # what to use for whole numbers that it does not allow

    @property
    def response_kind(self) -> ResponseKind:
        """What the response may be."""
        low, high = self.link.limits
        limits = (low, high)[: 1 + (high == 1)] if low == 0 and self.of_counts else ()
        return ResponseKind("binomial" if isinstance(self, Binomial) else "number", limits)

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
        return np.maximum(mu, _TINY, out=mu) if self.link.limits[0] == 0 else mu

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
                f"{rows.named(wrong)}.{self.other_models * _is_whole(y)}"
            )
        whole = not self.of_counts or _is_whole(y)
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


class Gaussian(Family):
    """A constant variance."""

    links = _UNBOUNDED

    @property
    def is_least_squares(self) -> bool:
        return self.link.name == "identity"

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def variance_slope(self, mu: Floats) -> Floats:
        return np.zeros_like(mu)

    def score(self, y: Floats, eta: Floats) -> Floats:
        return y - eta if self.is_least_squares else super().score(y, eta)

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        logs = 0.0 if rows.weights is None else np.log(rows.weights).sum()
        return float(logs - rows.n * (np.log(2 * math.pi * scale) + 1)) / 2

    def scale(self, deviance: float, weight: float, n: int) -> float:
        return deviance / n

    def scaled_deviances(self, deviances: Floats, dispersion: float, n: int) -> Floats:
        return n * np.log(deviances / n)


class Gamma(Family):
    """A constant coefficient of variation."""

    links = ("inverse", "log", "identity", "sqrt", "1/mu^2")
    rule = "positive"

    def allows(self, low: Any, high: Any) -> Any:
        return low > 0

    def variance(self, mu: Floats) -> Floats:
        return np.where(mu > 0, mu * mu, np.nan)

    def variance_slope(self, mu: Floats) -> Floats:
        return 2 * mu

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        excess = (y - mu) / mu
        return 2 * (excess - _log(y / mu, excess))

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        shape, ratio = np.divide(1, scale), rows.y / self.mean(eta)
        terms = shape * (np.log(ratio * shape) - ratio) - np.log(rows.y) - special.gammaln(shape)
        return _total(terms, rows)


class InverseGaussian(Gamma):
    """A variance that grows as the cube of the mean."""

    links = ("1/mu^2", "log", "inverse", "identity", "sqrt")

    def variance(self, mu: Floats) -> Floats:
        return np.where(mu > 0, mu * mu * mu, np.nan)

    def variance_slope(self, mu: Floats) -> Floats:
        return 3 * mu * mu

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return ((y - mu) / mu) ** 2 / y

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        return _total(1 + np.log(2 * math.pi * scale) + 3 * np.log(rows.y), rows) / -2


class Poisson(Family):
    """Counts whose variance is their mean."""

    links = ("log", "sqrt", "identity", "inverse")
    of_counts = True
    rule = "zero or more"

    def allows(self, low: Any, high: Any) -> Any:
        return low >= 0

    def start(self, y: Floats, weights: Floats | float) -> Floats:
        return y + 0.1

    def variance(self, mu: Floats) -> Floats:
        return mu if self.link.name == "log" else np.where(mu > 0, mu, np.nan)

    def variance_slope(self, mu: Floats) -> Floats:
        return 1 + 2 * mu / (self.theta or math.inf)

    def score(self, y: Floats, eta: Floats) -> Floats:
        if not self.is_canonical:
            return super().score(y, eta)
        mu = np.exp(eta)
        return np.subtract(y, mu, out=mu)

    def information(self, y: Floats, eta: Floats) -> Floats:
        return np.exp(eta) if self.is_canonical else super().information(y, eta)

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (_log_ratio(y, mu) - (y - mu))

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        return self._loglik(rows, eta) if _is_whole(rows.y) else -math.inf

    def _loglik(self, rows: Rows, eta: Floats) -> float:
        y, mu = rows.y, self.mean(eta)
        return _total(y * (np.log(mu) - self._below_floor(y, eta)) - mu - _log_factorials(y), rows)

    def _below_floor(self, y: Floats, eta: Floats) -> Floats:
        """Return by how much the log of each count's mean is less than `mean` says."""
        return np.where((y > 0) & (eta < _LOG_TINY) & (self.link.name == "log"), _LOG_TINY - eta, 0)

    def working(self, y: Floats, eta: Floats) -> Working:
        if self.link.name != "log":
            return super().working(y, eta)
        if eta.min(initial=0) < _LOG_TINY:  # the mean has a floor, but the deviance has no ceiling
            found = self.working(y, np.maximum(eta, _LOG_TINY))
            return found._replace(deviance=found.deviance + 2 * y * self._below_floor(y, eta))
        if self.theta is not None:
            return super().working(y, eta)
        mu = np.exp(eta)  # the usual case, in few passes over the rows
        root, pearson, deviance = np.sqrt(mu), y - mu, _log_ratio(y, mu)
        deviance -= pearson
        deviance += deviance
        pearson /= root
        return Working(root, pearson, deviance)


class NegativeBinomial(Poisson):
    """Counts with the variance mu + mu² / theta. An infinite theta is the Poisson."""

    @property
    def title(self) -> str:
        return f"Negative Binomial({format_number(round(self.theta or math.inf, 4))})"

    def variance(self, mu: Floats) -> Floats:
        return super().variance(mu) * (1 + mu / (self.theta or math.inf))

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        if (theta := self.theta) is None or theta == math.inf:
            return super().deviance(y, mu)
        # y log(y / mu) - (y + theta) log((y + theta) / (mu + theta)), with no cancelling of the two
        excess, total = y - mu, y + theta
        first = _log(
            np.maximum(y, 1e-100) / mu * ((mu + theta) / total), excess / mu * theta / total
        )
        return 2 * (y * first - theta * _log(total / (mu + theta), excess / (mu + theta)))

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        y, mu, theta = rows.y, self.mean(eta), self.theta or math.inf
        if theta == math.inf:
            return self._loglik(rows, eta)
        ways = -special.betaln(theta, y + 1) - np.log(theta + y)
        lost = y * (np.log1p(theta / mu) + self._below_floor(y, eta))
        return _total(ways - lost - theta * np.log1p(mu / theta), rows)


class Binomial(Family):
    """The share of some trials that succeed. The weights count the trials."""

    links = ("logit", "cloglog", "probit", "cauchit", "log", "identity")
    of_counts = True
    rule = "from 0 to 1, two labels, or cbind(successes, failures)"
    other_models = " For several classes, use rg.multinom(), or rg.polr() if they have an order."

    def allows(self, low: Any, high: Any) -> Any:
        return (low >= 0) & (high <= 1)

    def start(self, y: Floats, weights: Floats | float) -> Floats:
        return (weights * y + 0.5) / (weights + 1)

    def variance(self, mu: Floats) -> Floats:
        return np.where((mu > 0) & (mu < 1), mu * (1 - mu), np.nan)

    def variance_slope(self, mu: Floats) -> Floats:
        return 1 - 2 * mu

    def score(self, y: Floats, eta: Floats) -> Floats:
        if self.link.name == "logit":  # mu = (1 + tanh(eta / 2)) / 2, in place
            score = eta * -0.5
            np.tanh(score, out=score)
            score *= 0.5
            score += y - 0.5
            return score
        mu, rest = self._chances(eta)
        slope = self.link.slope(eta, mu)
        score = y * (slope / mu) - (1 - y) * (slope / rest)
        for at, share, (_, own, _) in self._tails(y, eta, mu, rest):
            score[at] = share * own
        return score

    def information(self, y: Floats, eta: Floats) -> Floats:
        if self.link.name == "logit":
            odds = np.exp(-np.abs(eta))
            return odds / (1 + odds) ** 2
        mu, rest = self._chances(eta)  # 1 - mu would be zero long before the chance of failure is
        slope, bend = self.link.slope(eta, mu), self.link.curvature(eta, mu)
        found = y * ((slope / mu) ** 2 - bend / mu) + (1 - y) * ((slope / rest) ** 2 + bend / rest)
        for at, share, (_, _, own) in self._tails(y, eta, mu, rest):
            found[at] = -share * own
        return found

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (special.rel_entr(y, mu) + special.rel_entr(1 - y, 1 - mu))

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        if self.binary and rows.weights is None:
            return float(self.working(rows.y, eta).deviance.sum()) / -2
        weights = np.ones(rows.n) if rows.weights is None else rows.weights
        counts = weights if rows.trials is None else rows.trials
        trials, hits = np.round(counts), np.round(counts * rows.y)  # as R does with any fractions
        ways = _log_factorials(trials) - _log_factorials(hits) - _log_factorials(trials - hits)
        shares = hits / np.maximum(trials, 1)
        best = special.xlogy(hits, shares) + special.xlogy(trials - hits, 1 - shares)
        lost = trials * self.working(shares, eta).deviance / 2
        return float((weights / counts) @ (ways + best - lost))

    def working(self, y: Floats, eta: Floats) -> Working:
        if self.binary and self.link.name == "logit":
            return _logistic_working(y, eta)
        mu, rest = self._chances(eta)
        spread, missed = np.sqrt(mu * rest), 1 - y
        deviance = 2 * (_log_ratio(y, mu) + _log_ratio(missed, rest))
        root, pearson = self.link.slope(eta, mu) / spread, (y * rest - missed * mu) / spread
        for at, share, (log, slope, _) in self._tails(y, eta, mu, rest):
            deviance[at] += 2 * share * (_LOG_TINY - log)
            root[at], pearson[at] = _TINY**0.5, share * slope / _TINY**0.5
        return Working(root, pearson, deviance)

    def sides(self, y: Floats) -> Floats:
        return super().sides(y) * (self.link.limits[0] == 0)

    def look(self, rows: Rows) -> ResponseSummary:
        seen = super().look(rows)
        if rows.weights is None:
            return seen
        return seen._replace(whole=_is_whole(rows.y * rows.weights, 1e-3))

    def _tails(self, y: Floats, eta: Floats, mu: Floats, rest: Floats) -> Iterator[tuple[Any, ...]]:
        """Yield the rows whose outcome had a chance below the floor, its share and its tail."""
        for failure, (chance, tail) in enumerate(zip((mu, rest), self.link.tails, strict=False)):
            if chance.min(initial=1) <= _TINY:
                share = np.broadcast_to(1 - y if failure else y, eta.shape)
                at = (chance <= _TINY) & (share > 0)
                yield at, share[at], tail(eta[at])

    def _chances(self, eta: Floats) -> tuple[Floats, Floats]:
        """Return the chances of success and of failure, each with all its digits."""
        mu, complement = self.mean(eta), self.link.complement
        return mu, 1 - mu if complement is None else np.maximum(complement(eta), _TINY)


FAMILIES: dict[str, type[Family]] = {
    "binomial": Binomial, "poisson": Poisson, "Gamma": Gamma, "gaussian": Gaussian,
    "inverse.gaussian": InverseGaussian, "quasibinomial": Binomial, "quasipoisson": Poisson,
    "negative.binomial": NegativeBinomial,
}  # fmt: skip
_HABITS = {
    "(": 'Give the link by itself, as in family="binomial", link="probit".',
    "logi": 'Logistic regression is family="binomial".',
    "probit": 'Write family="binomial", link="probit".',
    "neg": 'Write "negative.binomial".',
    "normal": 'Write "gaussian".',
    "multinom": "For more than two classes, use rg.multinom(), or rg.polr() if they have an order.",
}


def family_named(name: str, link: str | None) -> Family:
    """Return a family, with its default link unless another is named."""
    kind = FAMILIES[one_of("family", name, FAMILIES, _HABITS)]
    link = one_of(f"the link of {name}", kind.links[0] if link is None else link, kind.links)
    return kind(name, LINKS[link])


def _logistic_working(y: Floats, eta: Floats) -> Working:
    """With h² the odds against what happened, all three follow from one exponential."""
    against = 0.5 - y
    h = against * eta
    beyond = np.maximum(h - 230, 0) if h.max(initial=0) > 230 else None  # its square would overflow
    np.exp(h if beyond is None else np.minimum(h, 230), out=h)
    total = h * h
    total += 1
    root, deviance = h / total, np.log(total, out=total)
    deviance += deviance if beyond is None else deviance + 4 * beyond
    against *= -2
    return Working(root, np.multiply(h, against, out=h), deviance)


def _log(ratio: Floats, excess: Floats) -> Floats:
    """Return the log of a ratio, given also by how much it exceeds one."""
    return np.where(excess > -0.5, np.log1p(np.maximum(excess, -0.5)), np.log(ratio))


def _log_ratio(y: Floats, mu: Floats) -> Floats:
    """Return y log(y / mu), which is zero where y is."""
    ratio = np.maximum(y, 1e-100)
    ratio /= mu
    np.log(ratio, out=ratio)
    ratio *= y
    return ratio


def _log_factorials(counts: Floats) -> Floats:
    if (most := counts.max(initial=0)) > len(counts) or not _is_whole(counts):
        return special.gammaln(counts + 1)
    return special.gammaln(np.arange(most + 1) + 1).take(counts.astype(np.intp))


def _is_whole(values: Floats, slack: float = 0.0) -> bool:
    rounded = np.rint(values)
    return bool((np.abs(values - rounded) <= slack if slack else values == rounded).all())


def _total(terms: Floats, rows: Rows) -> float:
    return float(terms.sum() if rows.weights is None else np.einsum("i,i->", terms, rows.weights))
