"""What every fitted model has."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

import pandas as pd

from regress.api.attribute_hints import not_offered
from regress.design.dropped_rows import missing_notes
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.inference.coefficients import by_coefficient
from regress.report.describe import call_text, coefficient_sections
from regress.report.printout import Printout
from regress.report.sections import Section
from regress.storage import file
from regress.storage.fits import encode
from regress.transforms.bindings import Scope


class Model(Printout):
    """A fitted model. It never changes, even if the data are edited later."""

    _estimator: ClassVar[type[Estimator]]  # which reads its files
    _reasons: ClassVar[Mapping[str, str]] = {}  # why it lacks some calls that other models have

    def __init__(
        self, fit: Fit, env: Scope | None = None, steps: pd.DataFrame | None = None
    ) -> None:
        self._fit = fit
        self._env = env  # if one was given, it also limits what later formulas can reach
        self._steps = steps

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fit, None if self._env is None else {}, self._steps)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes, and a pickle would lose the other columns

    if not TYPE_CHECKING:  # a type checker should go on seeing that an attribute is absent

        def __getattr__(self, name: str) -> NoReturn:
            if name.startswith("_"):
                raise AttributeError(name)
            raise not_offered(name, self._fit.estimator.function, dir(self), self._reasons)

    def _sections(self) -> Sequence[Section]:
        fit = self._fit  # R names the data in the call, so what became of them goes there
        call = ["", "Call:", call_text(fit), *missing_notes(fit.sample.tally), ""]
        return [*call, *coefficient_sections(fit), ""]

    @property
    def formula(self) -> str:
        """The formula that was fitted, with ``.`` written out."""
        return self._fit.spec.request.formula

    @property
    def coef(self) -> pd.Series:
        """The coefficients. One that is aliased, or that ``i()`` cannot identify, is NaN."""
        return by_coefficient(self._fit, self._fit.coefficients)

    @property
    def fitted(self) -> pd.Series:
        """The fitted values, on the response's scale."""
        return self._fit.series("fitted", "fitted")

    @property
    def residuals(self) -> pd.Series:
        """The response less the fitted values, unweighted; of a `glm`, the deviance residuals."""
        return self._fit.series(self._fit.usual_residuals, "residuals")

    @property
    def absorbed(self) -> dict[str, pd.Series]:
        """The effects of each absorbed factor's levels. In R: ``fixest::fixef(fit)``.

        The first factor's include the constant, and each later one's start from zero. The slopes
        of ``firm[year]`` are under ``firm[[year]]``.
        """
        return self._fit.level_effects()

    @property
    def nobs(self) -> int:
        """The number of rows used, not counting those of weight zero."""
        return self._fit.nobs

    def model_matrix(self) -> pd.DataFrame:
        """Return the columns that were fitted. In R: ``model.matrix(fit)``.

        Returns
        -------
        DataFrame
            A row for each row used, and a column for each coefficient.

        See Also
        --------
        regress.model_matrix : The same, without a fit.
        """
        return self._fit.design.matrix()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one JSON file, which holds no rows and no code. In R: ``saveRDS``.

        A model with random or absorbed effects keeps each group's label and its sums or effect.
        In a mixed model, those of a group of one give away its row.

        Parameters
        ----------
        path
            The file. It is replaced in one step, unless it is read-only.

        Returns
        -------
        None

        See Also
        --------
        regress.load : Opens the file, in this version or any later one.
        """
        file.write(path, encode(self._fit, self._steps))
