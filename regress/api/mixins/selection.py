"""Comparing a model with its neighbours."""

from collections.abc import Sequence

import pandas as pd

from regress.api.arguments import Folds, Formula, Seed
from regress.api.data_checks import checks_data_once
from regress.api.fitting import scope_of
from regress.api.results.anova import neighbours
from regress.api.results.resampling import CrossValidation
from regress.estimators.fit import Fit
from regress.estimators.measures import Measures
from regress.findings import Findings
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.report.printout import Anova
from regress.selection.single import addition_table, deletion_table
from regress.selection.validation import cross_validate
from regress.transforms.bindings import Scope


class Selection:
    """The likelihood, and the tests and criteria by which to choose terms."""

    _fit: Fit
    _env: Scope | None
    _steps: pd.DataFrame | None

    def _measures(self, name: str) -> Measures:
        self._fit.need("likelihood", name)
        return self._fit.measures

    @property
    def steps(self) -> Findings | None:
        """The steps by which `step` reached this model; None for any other."""
        return None if self._steps is None else Findings(self._steps.copy())

    @property
    def loglik(self) -> float:
        """The log-likelihood; NaN for a quasi family, which has none."""
        return self._measures("loglik").loglik

    @property
    def aic(self) -> float:
        """Akaike's criterion, as R's ``AIC``: an estimated variance counts as a parameter."""
        return self._measures("aic").aic

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, as R's ``BIC``."""
        return self._measures("bic").bic

    def drop1(
        self, scope: Formula | Sequence[str] | None = None, *, vcov: CovarianceKind = None
    ) -> Anova:
        """Test dropping one term at a time. In R: ``drop1(fit, test = "F")``, or ``"LRT"``.

        Parameters
        ----------
        scope
            The terms to test, as a formula or a list. By default, all that no interaction needs.
        vcov
            The covariance to use: see `vcov`. With any but the classical, the tests are Wald's.

        Returns
        -------
        Anova
            A row for the model, and one for each term. Its numbers are in ``.table``.

        See Also
        --------
        add1, anova, regress.step
        """
        covariance = covariance_of(self._fit, vcov)
        return neighbours(covariance, "deletions", deletion_table(covariance, scope))

    def add1(self, scope: Formula | Sequence[str], *, vcov: CovarianceKind = None) -> Anova:
        """Test adding one term at a time. In R: ``add1(fit, scope, test = "F")``, or ``"LRT"``.

        Parameters
        ----------
        scope
            A formula, in which ``.`` stands for the model's terms, or a list of terms. Each is
            tested that is not in the model, and whose margins are.
        vcov
            The covariance to use: see `vcov`. With any but the classical, the tests are Wald's.

        Returns
        -------
        Anova
            A row for the model, and one for each term. Its numbers are in ``.table``.

        See Also
        --------
        drop1, regress.step

        Examples
        --------
        >>> fit = rg.lm("mpg ~ weight + year", rg.datasets.load("Auto"))
        >>> fit.add1("~ .^2 + horsepower").table["F value"].round(1)
        <none>          NaN
        horsepower      0.3
        weight:year    60.1
        Name: F value, dtype: float64
        """
        covariance = covariance_of(self._fit, vcov)
        return neighbours(
            covariance, "additions", addition_table(covariance, scope, scope_of(self._env))
        )

    @checks_data_once
    def cross_validate(self, *, folds: Folds | None = None, seed: Seed = None) -> CrossValidation:
        """Estimate the error on new rows. In R: ``boot::cv.glm``.

        Parameters
        ----------
        folds
            A number of random folds, or each row's fold: a column's name, a Series or an array.
            By default each row is left out in turn, for which least squares needs no refit.
        seed
            Makes random folds repeatable.

        Returns
        -------
        CrossValidation
            The held-out predictions, and their mean losses. Rows that the other folds cannot
            predict, such as the only one of a level, are counted in ``left_out``.

        See Also
        --------
        regress.subsets, regress.lasso

        Examples
        --------
        >>> round(rg.lm("mpg ~ horsepower", rg.datasets.load("Auto")).cross_validate().mse, 2)
        24.23
        """
        return CrossValidation(self._fit, cross_validate(self._fit, folds, seed))
