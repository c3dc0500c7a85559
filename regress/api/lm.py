"""``lm`` and the model that it returns."""

from collections.abc import Sequence

from regress.api.arguments import (
    Contrasts,
    Data,
    Env,
    Formula,
    Hierarchy,
    Method,
    NaAction,
    Names,
    Subset,
    Weights,
)
from regress.api.data_checks import checks_data_once
from regress.api.fitting import fit_call
from regress.api.mixins.assumptions import Assumptions
from regress.api.mixins.diagnostics import Diagnostics
from regress.api.mixins.inference import Inference
from regress.api.mixins.margins import Margins
from regress.api.mixins.refitting import Refitting
from regress.api.mixins.reporting import Reporting
from regress.api.mixins.scoring import Scoring
from regress.api.mixins.selection import Selection
from regress.api.mixins.staggered import Staggered
from regress.api.mixins.variation import Variation
from regress.api.mixins.wild import WildBootstrap
from regress.api.model import Model
from regress.api.results.anova import ROMAN, classical, classical_between, with_response
from regress.api.results.check import Check
from regress.api.results.summary import LinearSummary
from regress.design.request import Options
from regress.diagnostics.check import check
from regress.estimators.fit import Fit
from regress.estimators.least_squares import LeastSquares
from regress.inference.anova import sums_of_squares_table
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.inference.nested import nested_table
from regress.report.printout import Anova

_TITLE = "Analysis of Variance Table"


class LinearModel(
    Inference,
    Staggered,
    WildBootstrap,
    Margins,
    Reporting,
    Scoring,
    Diagnostics,
    Assumptions,
    Selection,
    Variation,
    Refitting,
    Model,
):
    """A model fitted by least squares. Made by `lm`."""

    _estimator = LeastSquares

    def summary(self, *, vcov: CovarianceKind = None) -> LinearSummary:
        """Return the coefficient table and the fit statistics. In R: ``summary(fit)``.

        Parameters
        ----------
        vcov
            The covariance for the standard errors and the F test: see `vcov`.

        Returns
        -------
        LinearSummary
            It prints as R's does, and has the table in ``.coefficients``.

        See Also
        --------
        tidy, glance, anova

        Examples
        --------
        >>> fit = rg.lm("mpg ~ horsepower", rg.datasets.load("Auto"))
        >>> fit.summary().coefficients.round(3)
                     Estimate  Std. Error  t value  Pr(>|t|)
        (Intercept)    39.936       0.717   55.660       0.0
        horsepower     -0.158       0.006  -24.489       0.0
        """
        return LinearSummary(covariance_of(self._fit, vcov))

    @checks_data_once
    def check(self) -> Check:
        """Look for six common problems. In R: ``performance::check_model``.

        They are non-linearity, correlated errors, non-constant variance, outliers, high leverage
        and collinearity.

        Returns
        -------
        Check
            For each problem that is found: its evidence, its place, and a call to paste.

        See Also
        --------
        plot : The same, for the eye.

        Examples
        --------
        >>> report = rg.lm("mpg ~ horsepower", rg.datasets.load("Auto")).check()
        >>> report.table.loc["Non-linearity", "cure"]
        'fit.update(". ~ . + I(horsepower^2)")'
        """
        return Check(self._fit, check(self._fit))

    def _anova(self, kind: int) -> Anova:
        title = _TITLE if kind == 1 else f"Anova Table (Type {ROMAN[kind]} tests)"
        table = sums_of_squares_table(self._fit, kind)
        return classical(self._fit, table, with_response(title, self._fit), as_in_r=kind == 1)

    @staticmethod
    def _anova_between(fits: Sequence[Fit]) -> Anova:
        return classical_between(fits, nested_table(fits), _TITLE)


def lm(
    formula: Formula,
    data: Data,
    *,
    absorb: Names | None = None,
    weights: Weights | None = None,
    subset: Subset | None = None,
    vcov: CovarianceKind = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    method: Method = "auto",
    env: Env | None = None,
) -> LinearModel:
    """Fit a linear model by least squares. In R: ``lm(formula, data)``.

    Parameters
    ----------
    formula
        An R formula such as ``"y ~ x * g + log(z)"``, or a ``formulaic.Formula``.
    data
        A pandas, polars, pyarrow or Dask frame, or a dict of columns.
    absorb
        Factors whose effects are fitted but not shown, such as ``"firm + year"``, with any number
        of levels. ``"y ~ x | firm + year"`` says the same. ``a:b`` absorbs the cells of two.
    weights
        An expression such as ``"1/x^2"``, a Series (aligned by index) or an array (by position).
    subset
        The rows to use: an expression such as ``"year > 75"``, a boolean Series or array, row
        numbers from 0, or a pandas Index of labels.
    vcov
        The model's own covariance, which every later call uses unless it is given another:
        ``"HC0"`` to ``"HC3"``, `cluster`, `newey_west` or a matrix. By default, the classical.
    na_action
        ``"omit"`` drops incomplete rows. ``"exclude"`` does too, but pads per-row results with
        NaN. ``"fail"`` raises an error.
    contrasts
        A dict that gives some factors ``"contr.treatment"``, ``"contr.sum"``, ``"contr.helmert"``,
        ``"contr.poly"``, ``"contr.SAS"``, or a matrix with a row for each level. Or a pair of
        those names, for all unordered and all ordered factors: R's defaults are
        ``("contr.treatment", "contr.poly")``. By default, only ``ordered(x)`` has no baseline.
    hierarchy
        When an interaction lacks a margin that no other terms span: raise an ``"error"``,
        ``"add"`` it and warn, or turn this ``"off"`` to fit the formula as R would.
    method
        ``"cholesky"``, ``"qr"``, or ``"auto"`` for the quicker one that is accurate.
    env
        The constants and functions that the formula may use. By default, the caller's.

    Returns
    -------
    LinearModel
        The fitted model.

    See Also
    --------
    glm : For a response that is yes or no, a count, or skewed.
    ivreg : For a predictor that is correlated with the errors.

    Examples
    --------
    >>> rg.lm("mpg ~ horsepower + I(horsepower**2)", rg.datasets.load("Auto"))
    <BLANKLINE>
    Call:
    lm(formula = mpg ~ horsepower + I(horsepower**2))
    <BLANKLINE>
    Coefficients:
         (Intercept)        horsepower  I(horsepower**2)
           56.900100         -0.466190          0.001231
    <BLANKLINE>
    """
    options = Options(weights, subset, na_action, contrasts, hierarchy, method, absorb)
    return LinearModel(fit_call(LeastSquares(), formula, data, options, vcov, env), env)
