"""What the models of `multinom` and `polr` share."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from regress.api.arguments import NewData, Unseen, Weights
from regress.api.attribute_hints import calls_of
from regress.api.data_checks import checks_data_once
from regress.api.mixins.assumptions import Assumptions
from regress.api.mixins.diagnostics import Diagnostics
from regress.api.mixins.inference import Inference, wanted_of
from regress.api.mixins.margins import Margins
from regress.api.mixins.refitting import Refitting
from regress.api.mixins.reporting import Reporting
from regress.api.mixins.scoring import Scoring
from regress.api.mixins.selection import Selection
from regress.api.mixins.variation import Variation
from regress.api.model import Model
from regress.api.results.anova import DEVIANCE_TITLE, classical_between, deviance_anova
from regress.api.results.check import Check
from regress.api.results.summary import Summary
from regress.data.column import labels_of
from regress.design.outcomes import CLASS_VALUES
from regress.diagnostics.categorical_check import separation
from regress.diagnostics.diagnoses import Diagnosis
from regress.errors import RegressError
from regress.estimators.categorical.estimator import separation_note
from regress.estimators.categorical.fit import CategoricalFit
from regress.estimators.fit import Fit
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.inference.deviance import nested_deviances
from regress.options import one_of, probability
from regress.plots.canvas import Axes
from regress.plots.classes import class_chances
from regress.report.categorical import deviance_lines
from regress.report.describe import baselines, call_text, dropped_rows
from regress.report.printout import Anova
from regress.report.sections import Section
from regress.report.summary import missing_lines
from regress.transforms.bindings import columns_in

_NOT_A_NUMBER = "its response is a class, and not a number. Use check(), plot() or score()."


class CategoricalSummary(Summary):
    """The summary of a model from `multinom` or `polr`."""

    _fit: CategoricalFit

    def _estimates(self) -> Sequence[Section]:
        """Return the tables, as R has them for the kind of model."""
        raise NotImplementedError

    def _sections(self) -> Sequence[Section]:
        return printout(self._fit, [*self._estimates(), *self._errors()])


def printout(fit: CategoricalFit, tables: Sequence[Section]) -> list[Section]:
    """Put the call before some tables, and the deviance after."""
    notes = [] if fit.signs is None else ["", f"Note: {separation_note(fit)}."]
    lines = [*notes, *deviance_lines(fit), *map(str.strip, missing_lines(fit))]
    return ["Call:", call_text(fit), "", *tables, *baselines(fit), *lines, *dropped_rows(fit)]


class CategoricalModel(Inference, Margins, Reporting, Scoring, Selection, Refitting, Model):
    """A model of the chances of several classes."""

    _fit: CategoricalFit
    _reasons: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(calls_of(Assumptions, Variation, Diagnostics), _NOT_A_NUMBER),
        "vif": "collinearity is a matter of the predictors alone. Use vif() of any lm() of them.",
    }

    @property
    def classes(self) -> list[str]:
        """The labels of the classes, in order."""
        return list(self._fit.link.classes)

    @property
    def deviance(self) -> float:
        """Minus twice the log-likelihood."""
        return self._fit.deviance

    @property
    def null_deviance(self) -> float:
        """The deviance without any term."""
        return self._fit.null_deviance

    def predict(  # type: ignore[override]
        self,
        newdata: NewData | None = None,
        *,
        interval: Literal["none", "confidence"] | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        weights: Weights | None = None,
        type: Literal["response", "probs", "class", "link"] = "response",
        unseen: Unseen = "error",
        vcov: CovarianceKind = None,
    ) -> pd.Series | pd.DataFrame:
        """Predict the chance of each class. In R: ``predict(fit, newdata, type = "probs")``.

        Parameters
        ----------
        newdata, interval, level, se_fit, weights, unseen, vcov
            As in `LinearModel.predict`.
        type
            ``"class"`` gives the likeliest class, which is R's default. ``"link"`` gives the
            linear predictors, and any thresholds. ``"probs"`` is ``"response"``.

        Returns
        -------
        DataFrame or Series
            A column for each class, in a group for each of ``fit``, ``lwr``, ``upr`` and
            ``se.fit`` if several are asked for. For ``"class"``, a categorical Series, of
            numbers if the response is a column of numbers.

        See Also
        --------
        means, confusion, plot
        """
        one_of("type", type, ("response", "probs", "class", "link"))
        scale = "link" if type == "link" else "response"
        wanted = wanted_of(interval, level, se_fit, scale=scale, unseen=unseen)
        if type == "class" and (wanted.interval or se_fit):
            raise RegressError('a class has no error or interval. Leave out type="class".')
        if type == "link" and self._fit.signs is not None:
            raise RegressError('the data are separated, so only type="response" has a limit.')
        found: Any = self._predicted(covariance_of(self._fit, vcov), newdata, wanted, weights)
        if type != "class":
            return found
        dtype = _dtype_of_classes(self._fit)
        if isinstance(found, pd.DataFrame):
            return _likeliest(found, dtype)
        return found.map_partitions(_likeliest, dtype)

    def plot(
        self,
        x: str | None = None,
        *,
        level: float = 0.95,
        vcov: CovarianceKind = None,
        ax: "Axes | None" = None,
    ) -> Axes:
        """Draw each class's chance against a predictor. In R: ``plot(effects::Effect(x, fit))``.

        Other numbers are at their means and other factors are averaged over, as the figure says.

        Parameters
        ----------
        x
            A number or a factor. By default, the first numeric predictor.
        level
            The coverage of the bands.
        vcov
            The covariance for the bands: see `vcov`.
        ax
            Axes to draw on. By default, a new figure.

        Returns
        -------
        Axes
            The matplotlib axes.

        See Also
        --------
        means : The same as a table.
        """
        return class_chances(covariance_of(self._fit, vcov), x, probability("level", level), ax)

    @checks_data_once
    def check(self) -> Check:
        """Look for separation, and test `polr`'s proportional odds. In R: ``nominal_test``.

        Returns
        -------
        Check
            For each problem that is found: its evidence, its place, and a call to paste.

        See Also
        --------
        plot, confusion
        """
        return Check(self._fit, self._diagnoses())

    def _diagnoses(self) -> dict[str, Diagnosis]:
        return {"Separation": separation(self._fit)}

    def _anova(self, kind: int) -> Anova:
        return deviance_anova(self._fit, kind)

    @staticmethod
    def _anova_between(fits: Sequence[Fit]) -> Anova:
        return classical_between(fits, nested_deviances(fits), DEVIANCE_TITLE)


def _dtype_of_classes(fit: CategoricalFit) -> pd.CategoricalDtype:
    """Return the classes as the data hold them, so that a prediction can equal an observation."""
    bindings, labels = fit.spec.bindings, pd.Index(fit.link.classes)
    types = [
        each for name in columns_in(fit.response, bindings) if (each := bindings.columns[name])
    ]
    if not any(each.kind in ("text", "factor") for each in types):
        if set(labels) == {"FALSE", "TRUE"}:
            return pd.CategoricalDtype(labels == "TRUE")
        numbers = pd.to_numeric(labels, errors="coerce")
        if numbers.is_unique and not numbers.hasnans:
            return pd.CategoricalDtype(numbers)
    classes = bindings.state.get((CLASS_VALUES, fit.response.key), labels)
    if (rows := fit.sample.in_memory) and fit.response.kind == "name" and types[0].kind == "factor":
        held = rows.data.array(fit.response.text, np.arange(0)).dtype
        if isinstance(held.categories, pd.IntervalIndex):  # which no file holds
            at = pd.Index(labels_of(held.categories.array)).get_indexer(labels)
            return pd.CategoricalDtype(held.categories[at], held.ordered)
    return pd.CategoricalDtype(pd.Index(classes), any(each.ordered for each in types))


def _likeliest(chances: pd.DataFrame, dtype: pd.CategoricalDtype) -> pd.Series:
    values = chances.to_numpy()
    codes = np.where(np.isnan(values[:, 0]), -1, values.argmax(axis=1))
    return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype), chances.index, name="class")
