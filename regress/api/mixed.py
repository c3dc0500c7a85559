"""What the models of `lmer` and `glmer` share."""

from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar, Literal

import pandas as pd

from regress.api.arguments import NewData, Weights
from regress.api.attribute_hints import calls_of
from regress.api.mixins.assumptions import Assumptions
from regress.api.mixins.diagnostics import Diagnostics
from regress.api.mixins.inference import Inference, wanted_of
from regress.api.mixins.margins import Margins
from regress.api.mixins.refitting import Refitting
from regress.api.mixins.reporting import Reporting
from regress.api.mixins.scoring import Scoring
from regress.api.mixins.selection import Selection
from regress.api.model import Model
from regress.api.results.anova import classical_between
from regress.api.results.mixed_summary import variances_of
from regress.design.build import as_data
from regress.design.dropped_rows import missing_notes
from regress.errors import DataError, listing
from regress.estimators.fit import Fit
from regress.estimators.mixed.fit import MixedFit
from regress.findings import Findings
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.inference.likelihood_ratios import likelihood_ratio_table
from regress.options import flag
from regress.report import mixed as text
from regress.report.describe import coefficient_sections
from regress.report.printout import Anova
from regress.report.sections import Section
from regress.transforms.bindings import columns_read

_SHARES = "it has two, marginal and conditional, which glance() gives."


class GroupedModel(
    Inference, Margins, Reporting, Scoring, Diagnostics, Selection, Refitting, Model
):
    """What the models with random effects share."""

    _fit: MixedFit
    _reasons: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(calls_of(Assumptions), "its rows are not independent. Use check()."),
        **dict.fromkeys(["r_squared", "adj_r_squared", "within_r_squared"], _SHARES),
        "rss": "its variation has several parts. Use variances.",
    }

    @property
    def variances(self) -> Findings:
        """The variances of the random terms. In R: ``as.data.frame(VarCorr(fit))``.

        A row has the factor ``grp``, and either a column ``var1``, with its variance ``vcov`` and
        standard deviation ``sdcor``, or ``var2`` too, with their covariance and correlation.
        """
        return variances_of(self._fit)

    @property
    def random_effects(self) -> dict[str, Findings]:
        """For each factor, the predicted effects of its levels. In R: ``ranef(fit)``."""
        return {name: Findings(table) for name, table in self._fit.random_effects().items()}

    @property
    def is_singular(self) -> bool:
        """Whether a variance is zero, or some effects are perfectly correlated."""
        return any(each.is_singular for each in self._fit.components)

    @property
    def df_residual(self) -> int:
        """The rows less all the parameters, as in lme4. Each test has its own df instead."""
        return int(self._fit.own_figures["df_residual"])

    def predict(
        self,
        newdata: NewData | None = None,
        *,
        random: bool = True,
        interval: Literal["none", "confidence", "prediction"] | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        weights: Weights | None = None,
        type: Literal["response", "link", "terms"] = "response",
        unseen: Literal["error", "nan", "population"] = "error",
        back_transform: bool = False,
        vcov: CovarianceKind = None,
    ) -> pd.Series | pd.DataFrame:
        """Predict the response, with the effects of each row's groups. In R: ``predict(fit)``.

        Intervals allow for the errors of both kinds of effect. One for a new response allows too
        for the variance of any groups that are left out.

        Parameters
        ----------
        newdata, interval, level, se_fit, weights, type, vcov
            As in `LinearModel.predict`.
        random
            Whether to include the groups' effects. False is R's ``re.form = NA``.
        unseen
            What a new group gives: an ``"error"``, ``"nan"``, or the ``"population"``'s mean.
        back_transform
            Whether to undo a logarithm, root or power that the formula takes of the response.

        Returns
        -------
        Series or DataFrame
            A Series, or the columns ``fit``, ``lwr``, ``upr`` and ``se.fit`` that were asked for.

        See Also
        --------
        means : Predictions for the population, at typical values.
        """
        wanted = wanted_of(interval, level, se_fit, back_transform, type, unseen, "population")
        fit, newdata = self._fit, None if newdata is None else as_data(newdata)
        if not flag("random", random) or type == "terms":
            fit = fit.for_population(interval == "prediction")
        elif newdata is not None:
            _need_groups(fit, newdata.known)
        return self._predicted(covariance_of(fit, vcov), newdata, wanted, weights)

    def _heading(self) -> list[Section]:
        """Return what the short printout has above its random effects."""
        raise NotImplementedError

    def _sections(self) -> Sequence[Section]:
        fit, components = self._fit, self._fit.components
        return [
            *self._heading(),
            "Random effects:",
            text.variance_sheet(components, fit.residual_variance, both=False),
            text.groups_line(fit, components),
            *missing_notes(fit.sample.tally),
            *coefficient_sections(fit, "Fixed Effects:"),
            *text.singular_lines(fit, components),
        ]

    @staticmethod
    def _anova_between(fits: Sequence[Fit]) -> Anova:
        fits = sorted(fits, key=lambda fit: fit.measures.parameters)
        restricted = [isinstance(fit, MixedFit) and fit.shrinkage.reml for fit in fits]
        deviances = [
            fit.submodels.whole.deviance if reml else -2 * fit.measures.loglik
            for fit, reml in zip(fits, restricted, strict=True)
        ]
        title = "Likelihood-ratio tests" + ", refitted by ML" * any(restricted)
        table = likelihood_ratio_table(fits, deviances)
        return classical_between(fits, table, title, as_in_r=False)


def _need_groups(fit: Fit, known: Collection[str]) -> None:
    assert fit.spec.request.grouped is not None
    names = columns_read(fit.spec.request.grouped.variables.values(), fit.spec.bindings)
    if absent := [name for name in names if name not in known]:
        raise DataError(
            f"the new rows have no column {listing(absent)} for their groups. To predict for the "
            "population, pass random=False."
        )
