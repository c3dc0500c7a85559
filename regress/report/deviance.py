"""The lines that R prints of a generalized linear model."""

import math

from regress.estimators.fit import Fit
from regress.numerals import format_number, format_numbers
from regress.report.sections import flush_right
from regress.report.summary import fixed, format_df, missing_lines, significant


def brief_lines(fit: Fit) -> list[str]:
    """Return the last lines of the short printout."""
    measures = fit.measures
    null = significant(measures.null_deviance, 4)
    own = significant(fit.deviance, 4)
    aic = significant(measures.aic, 4, "NA")
    return [
        f"Degrees of Freedom: {measures.df_null} Total (i.e. Null);  "
        f"{format_df(fit.df_residual)} Residual",
        *missing_lines(fit),
        f"Null Deviance:\t    {null} ",
        f"Residual Deviance: {own} \tAIC: {aic}",
    ]


def summary_lines(fit: Fit, title: str, iterations: int) -> list[str]:
    """Return the lines of a summary that follow its coefficients."""
    measures = fit.measures
    deviances = flush_right(format_numbers([measures.null_deviance, fit.deviance], 5, "NaN"))
    df = flush_right([str(measures.df_null), format_df(fit.df_residual)])
    return [
        f"(Dispersion parameter for {title} family taken to be "
        f"{format_number(fit.dispersion, 7, 'NaN')})",
        "",
        f"    Null deviance: {deviances[0]}  on {df[0]}  degrees of freedom",
        f"Residual deviance: {deviances[1]}  on {df[1]}  degrees of freedom",
        *missing_lines(fit),
        f"AIC: {format_number(measures.aic, 5)}",
        "",
        f"Number of Fisher Scoring iterations: {iterations}",
        "",
    ]


def theta_lines(theta: float, error: float, loglik: float) -> list[str]:
    """Return what MASS adds for a negative binomial, to the decimals that its error warrants."""
    decimals = max(2 - math.floor(math.log10(error)), 0) if error > 0 else 3
    return [
        "",
        f"              Theta:  {fixed(theta, decimals)} ",
        f"          Std. Err.:  {fixed(error, decimals)} ",
        "",
        f" 2 x log-likelihood:  {fixed(2 * loglik, max(decimals, 3))} ",
    ]
