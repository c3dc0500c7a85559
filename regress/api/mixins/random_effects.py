"""The variances and the effects of a model's groups."""

from regress.estimators.mixed.components import variance_table
from regress.estimators.mixed.fit import MixedFit
from regress.findings import Findings, with_notes


class Groups:
    """The attributes of a model that has random effects."""

    _fit: MixedFit

    @property
    def variances(self) -> Findings:
        """The variances of the random terms. In R: ``as.data.frame(VarCorr(fit))``.

        A row has the factor ``grp``, and either a column ``var1``, with its variance ``vcov`` and
        standard deviation ``sdcor``, or ``var2`` too, with their covariance and correlation.
        """
        return with_notes(
            variance_table(self._fit.components, self._fit.residual_variance),
            self._fit.design.dropped_notes,
        )

    @property
    def random_effects(self) -> dict[str, Findings]:
        """For each factor, the predicted effects of its levels. In R: ``ranef(fit)``."""
        return {name: Findings(table) for name, table in self._fit.random_effects().items()}

    @property
    def is_singular(self) -> bool:
        """Whether a variance is zero, or some effects are perfectly correlated."""
        return any(each.is_singular for each in self._fit.components)
