"""What one kind of fit says of itself. The defaults are those of a normal response's mean."""

from collections.abc import Hashable, Mapping, Sequence
from typing import ClassVar

from regress.estimators.links import IDENTITY, InverseLink
from regress.estimators.predictor import RowResult
from regress.linalg.arrays import Floats


class Traits:
    """The part of `Fit` that reads none of its fields, and is there to be overridden."""

    shows_residuals: ClassVar[bool] = False  # in its summary, though it is not least squares
    has_random_effects: ClassVar[bool] = False  # which a grid of typical values sets to zero
    centres_null: ClassVar[bool] = False  # whether its null model has a mean, even if it has none
    tests_deviance: ClassVar[bool] = True  # as it stands, and not with a penalty of its own

    @property
    def ratio_roots(self) -> Floats | None:
        """The signed roots of any likelihood ratios that test the coefficients, in Wald's place."""
        return None

    @property
    def theta(self) -> float | None:
        """The shape of a negative binomial response."""
        return None

    @property
    def family(self) -> str:
        """The distribution of the response."""
        return "gaussian"

    @property
    def link(self) -> InverseLink:
        """The link between the mean and the linear predictor."""
        return IDENTITY

    @property
    def quantile(self) -> float | None:
        """The quantile of the response that the fit predicts; None for the mean."""
        return None

    @property
    def has_known_scale(self) -> bool:
        """Whether nothing about the variance is estimated, beyond the mean."""
        return False

    @property
    def is_discrete(self) -> bool:
        """Whether the likelihood is a probability, which cannot be compared with a density."""
        return False

    @property
    def likelihood_kind(self) -> Hashable:
        """What two fits of the same responses must share, for their likelihoods to be compared."""
        return self.is_discrete

    @property
    def variance_doubt(self) -> str | None:
        """Why the classical errors may not apply, though robust ones would."""
        return None

    @property
    def scales_clusters(self) -> bool:
        """Whether a clustered covariance is multiplied by (n - 1) / (n - k), as HC1 is."""
        return True

    @property
    def figures(self) -> Sequence[str]:
        """The statistics that describe such a fit, by broom's names."""
        return ("nobs",)

    @property
    def own_figures(self) -> Mapping[str, float]:
        """The values of those that not every fit could have."""
        return {}

    @property
    def figure_sets(self) -> Mapping[str, Mapping[str, float]]:
        """The statistics that take several rows of a comparison, each with its own title."""
        return {}

    @property
    def usual_intervals(self) -> str:
        """The method of R's confint(), if the estimator has a profile."""
        return "profile"

    @property
    def usual_residuals(self) -> RowResult:
        """Those that R's residuals() gives."""
        return "residuals"

    def unit_deviances(self, observed: Floats, predicted: Floats) -> Floats:
        """Return each row's part of the deviance, for a weight of one."""
        return (observed - predicted) ** 2

    def losses(self, observed: Floats, predicted: Floats) -> dict[str, Floats]:
        """Return what cross-validation averages over the rows, by name; first, the deviance."""
        return {"MSE": self.unit_deviances(observed, predicted)}
