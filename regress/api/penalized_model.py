"""A penalized model at one lambda."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from regress.api.arguments import NewData, Unseen
from regress.api.attribute_hints import calls_of
from regress.api.mixins.assumptions import Assumptions
from regress.api.mixins.diagnostics import Diagnostics
from regress.api.mixins.inference import Inference, wanted_of
from regress.api.mixins.margins import Margins
from regress.api.mixins.reporting import Reporting
from regress.api.mixins.scoring import Scoring
from regress.api.mixins.selection import Selection
from regress.api.mixins.variation import Variation
from regress.api.model import Model
from regress.estimators.penalized.fit import NO_ERRORS, Penalized, PenalizedFit
from regress.inference.covariance import Covariance
from regress.inference.prediction import predict
from regress.numerals import format_number, format_numbers
from regress.options import one_of
from regress.report.describe import call_sections
from regress.report.sections import Section, Vector


class PenalizedModel(Reporting, Scoring, Model):
    """A penalized model at one lambda. Made by a path's ``model`` and ``best``."""

    _fit: PenalizedFit
    _estimator = Penalized
    _reasons = dict.fromkeys(
        ["summary", "check", *calls_of(Inference, Margins, Assumptions, Diagnostics)], NO_ERRORS
    ) | dict.fromkeys(
        ["plot", "without", *calls_of(Selection, Variation)],
        "it is one point of a path. Use path.plot(), path.cross_validate(), or score().",
    )

    @property
    def lam(self) -> float:
        """The weight of the penalty."""
        assert isinstance(self._fit.estimator, Penalized)
        return self._fit.estimator.lam

    @property
    def family(self) -> str:
        """The distribution of the response."""
        return self._fit.family

    @property
    def deviance(self) -> float:
        """The deviance, without the penalty. For a Gaussian response, the residual squares."""
        return self._fit.deviance

    def predict(
        self,
        newdata: NewData | None = None,
        *,
        type: Literal["response", "link"] = "response",
        unseen: Unseen = "error",
        back_transform: bool = False,
        interval: None = None,
        se_fit: bool = False,
    ) -> pd.Series:
        """Predict the response from raw data. In R: ``predict(fit, newx, s, exact = TRUE)``.

        Parameters
        ----------
        newdata, type, unseen
            As for a model from `lm` or `glm`.
        interval, se_fit
            Refused, with the reason.
        back_transform
            Whether to undo a logarithm, root or power that the formula takes of the response.

        Returns
        -------
        Series
            A prediction for each row.

        See Also
        --------
        PenalizedPath.cross_validate : Says how good the predictions are.
        """
        scale = one_of("type", type, ("response", "link"))
        wanted = wanted_of(interval, 0.95, se_fit, back_transform, scale, unseen)
        if wanted.se_fit or wanted.interval:
            self._fit.need("mean errors", "the error of a prediction")
        return predict(Covariance(self._fit), newdata, wanted, None, {})

    def _sections(self) -> Sequence[Section]:
        fit = self._fit
        used = np.flatnonzero(fit.coefficients)
        names, zeros = [fit.names[i] for i in used.tolist()], len(fit.coefficients) - len(used)
        others = f" ({zeros:,} others are zero)" if zeros else ""
        vector = Vector(names, format_numbers(fit.coefficients[used].tolist(), 4), gap=2)
        return [
            *call_sections(fit),
            f"Coefficients at lambda = {format_number(self.lam, 4)}{others}:",
            *([vector] if names else []),
            *fit.design.dropped_notes,
            "",
        ]
