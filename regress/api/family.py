"""What the models of `glm`, `gam` and `glmer` share."""

import pandas as pd

from regress.api.arguments import FamilyName, LinkName
from regress.api.model import Model
from regress.api.updating import Revised, Same, revised
from regress.estimators.glm.families import family_named
from regress.estimators.glm.fit import GeneralizedFit


class FamilyModel(Model):
    """A model whose response has a family and a link."""

    _fit: GeneralizedFit

    @property
    def family(self) -> str:
        """The name of the family."""
        return self._fit.family

    @property
    def link(self) -> str:
        """The name of the link."""
        return self._fit.link.name

    @property
    def deviance(self) -> float:
        """Twice the log-likelihood ratio of a perfect fit to this one, for a dispersion of 1."""
        return self._fit.deviance

    @property
    def null_deviance(self) -> float:
        """The deviance of the intercept alone, with any offset."""
        return self._fit.measures.null_deviance

    @property
    def dispersion(self) -> float:
        """The factor of the variance: Pearson's estimate, or 1 if the family fixes it."""
        return self._fit.dispersion

    @property
    def theta(self) -> float | None:
        """The shape of a negative binomial, infinite without overdispersion; else None."""
        return self._fit.distribution.theta

    @property
    def pearson_residuals(self) -> pd.Series:
        """The response less its mean, over the root of its variance for a dispersion of 1."""
        return self._fit.series("pearson_residuals", "pearson_residuals")

    @property
    def response_residuals(self) -> pd.Series:
        """The response less its mean."""
        return self._fit.series("residuals", "response_residuals")

    @property
    def working_residuals(self) -> pd.Series:
        """The same, carried to the scale of the link."""
        return self._fit.series("working_residuals", "working_residuals")

    def _revised_family(
        self, family: FamilyName | Same, link: Revised[LinkName]
    ) -> tuple[str, str | None]:
        """A new family keeps a link that was not the old one's default, if it can."""
        name = self.family if isinstance(family, Same) else family
        links = self._fit.distribution.links
        chosen = self.link != links[0] and self.link in family_named(name, None).links
        return name, revised(link, self.link if chosen else None, None)
