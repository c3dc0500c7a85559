"""What smoothness is chosen to minimize, on the scale of a deviance (Wood 2011).

Each criterion has a term that depends on the working weights, and so on the coefficients. Its
gradient in those is X'(w' q), where w' holds the derivatives of the weights by the linear
predictor and q the squared lengths of the rows of X Q, for a `root` Q. That is the *tilt*.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from regress.estimators.additive.dispersion import Profile, Profiled
from regress.estimators.additive.ridge import Ridge
from regress.linalg.arrays import Floats, invert_triangle, triangle_of

_LEAST_DF = 1e-6  # with fewer residual degrees of freedom, GCV is rounding error


class Criterion(ABC):
    """A criterion at one point of the search."""

    observed = True  # whether its weights are the observed ones

    def __init__(self, ridge: Ridge) -> None:
        self.ridge = ridge

    @property
    @abstractmethod
    def root(self) -> Floats:
        """The matrix Q of the tilt."""

    @cached_property
    def value(self) -> float:
        """The criterion; NaN where it is undefined."""
        return self._value() if math.isfinite(self.ridge.loss) else math.nan

    @property
    def gradient(self) -> Floats:
        """Its derivatives by the log smoothing parameters."""
        return self._derivatives[0]

    @property
    def hessian(self) -> Floats:
        """Its second derivatives, but for the curvature of the weights' own change."""
        return self._derivatives[1]

    @abstractmethod
    def _value(self) -> float: ...

    @abstractmethod
    def _differentiated(self) -> tuple[Floats, Floats]: ...

    @cached_property
    def _derivatives(self) -> tuple[Floats, Floats]:
        return self._differentiated()

    def _tilted(self, value: float) -> float:
        ridge, quadratic = self.ridge, self.ridge.quadratic
        if quadratic.tilt is None:
            return value
        return value + float(quadratic.tilt @ (ridge.coefficients - quadratic.origin))

    def _tilted_derivatives(self, gradient: Floats, hessian: Floats) -> tuple[Floats, Floats]:
        if (tilt := self.ridge.quadratic.tilt) is None:
            return gradient, hessian
        slopes, bends = self.ridge.along(tilt)
        return gradient + slopes, hessian + bends


class Likelihood(Criterion):
    """Laplace's approximation: the profiled penalized deviance + log|H| - log|S|.

    REML integrates out all the coefficients. ML leaves the unpenalized ones out of H, and so
    depends on the columns' origins: it is given the `shift` that the intercept took from each.
    """

    def __init__(self, profile: Profile, shift: Floats | None, ridge: Ridge) -> None:
        super().__init__(ridge)
        self._profile, self._shift, self._penalized = profile, shift, ridge.total > 0

    @cached_property
    def _triangle(self) -> Floats:
        root = self.ridge.root
        if self._shift is None:
            return root
        unshifted = root + np.outer(root[:, 0], self._shift)
        return triangle_of(np.asfortranarray(unshifted[:, self._penalized]))

    @cached_property
    def root(self) -> Floats:
        if self._shift is None:
            return self.ridge.inverse
        root = np.zeros((len(self._penalized), len(self._triangle)))
        root[self._penalized] = invert_triangle(self._triangle)
        root[0] += self._shift @ root
        return root

    @cached_property
    def profiled(self) -> Profiled:
        """The part that the dispersion is in. Its slope is one over the dispersion."""
        return self._profile(self.ridge.loss)

    def _value(self) -> float:
        ridge = self.ridge
        determinants = 2 * np.log(np.abs(self._triangle.diagonal())).sum()
        determinants -= np.log(ridge.total[self._penalized]).sum()
        return self.profiled.value + self._tilted(float(determinants))

    def _differentiated(self) -> tuple[Floats, Floats]:
        ridge, (_, slope, bend) = self.ridge, self.profiled
        roughness = slope * (ridge.pulls @ ridge.coefficients)  # b'S_j b over the dispersion
        traces, products = ridge.shrinkage(self.root @ self.root.T)
        shares = ridge.parts[:, self._penalized] / ridge.total[self._penalized]
        gradient = roughness + traces - shares.sum(axis=1)
        hessian = np.diag(gradient) + 2 * slope * ridge.pulls @ ridge.moves.T
        hessian += bend * roughness * roughness[:, None] + shares @ shares.T - products
        return self._tilted_derivatives(gradient, hessian)


class Prediction(Criterion):
    """The deviance D against the effective df t = p - tr(V S).

    It is n log D - 2 n log(n - t) for GCV, or D + 2 t for a known dispersion (UBRE, Mallows's Cp).
    """

    observed = False

    def __init__(self, n: int, known: bool, floor: float, ridge: Ridge) -> None:
        super().__init__(ridge)
        self._n, self._known, self._floor = n, known, floor

    @cached_property
    def root(self) -> Floats:
        return (self.ridge.covariance * np.sqrt(self.ridge.total))[:, self.ridge.total > 0]

    @cached_property
    def _parts(self) -> tuple[float, float]:
        ridge = self.ridge
        df = self._tilted(len(ridge.total) - float(ridge.total @ ridge.covariance.diagonal()))
        return max(ridge.quadratic.deviance(ridge.coefficients), 0) + self._floor, df

    @property
    def score(self) -> float:
        """The criterion as mgcv prints it."""
        (deviance, df), n = self._parts, self._n
        return (deviance + 2 * df) / n - 1 if self._known else n * deviance / (n - df) ** 2

    def _value(self) -> float:
        (deviance, df), n = self._parts, self._n
        if self._known:
            return deviance + 2 * df
        return n * math.log(deviance / (n - df) ** 2) if n - df > _LEAST_DF else math.nan

    def _differentiated(self) -> tuple[Floats, Floats]:
        ridge, (deviance, df), n = self.ridge, self._parts, self._n
        parts, moves, covariance = ridge.parts, ridge.moves, ridge.covariance
        slopes, bends = ridge.along(-2 * ridge.total * ridge.coefficients)
        bends -= 2 * moves @ (ridge.pulls + moves * ridge.total).T
        squared, (traces, products) = self.root @ self.root.T, ridge.shrinkage(covariance)
        df_slopes = parts @ squared.diagonal() - traces
        df_bends = np.diag(df_slopes) + 2 * (products - parts @ (covariance * squared) @ parts.T)
        df_slopes, df_bends = self._tilted_derivatives(df_slopes, df_bends)
        if self._known:
            return slopes + 2 * df_slopes, bends + 2 * df_bends
        fit, use = slopes / deviance, df_slopes / (n - df)
        hessian = (
            bends / deviance - np.outer(fit, fit) + 2 * (df_bends / (n - df) + np.outer(use, use))
        )
        return n * (fit + 2 * use), n * hessian


class Mismatch:
    """How far some smooths are from the df that they are to have, for Gauss and Newton's method."""

    def __init__(self, lost: Floats, ridge: Ridge) -> None:
        """`lost` is how many degrees of freedom each penalty is to take; NaN if any."""
        traces, products = ridge.shrinkage(ridge.covariance)
        asked = ~np.isnan(lost)
        gaps, slopes = (traces - lost)[asked], (np.diag(traces) - products)[asked]
        self.value = float(gaps @ gaps)
        self.gradient, self.hessian = 2 * gaps @ slopes, 2 * slopes.T @ slopes
