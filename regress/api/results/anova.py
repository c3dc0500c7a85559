"""R's and car's headings for the tables that test terms."""

from collections.abc import Sequence

import pandas as pd

from regress.estimators.fit import Fit
from regress.inference.anova import wald_table
from regress.inference.covariance import Covariance
from regress.inference.deviance import marginal_deviances, sequential_deviances
from regress.inference.nested import nested_wald_table
from regress.report.describe import model_list, response_name, wrapped
from regress.report.printout import Anova

ROMAN = {1: "I", 2: "II", 3: "III"}
DEVIANCE_TITLE = "Analysis of Deviance Table"


def classical(
    fit: Fit, table: pd.DataFrame, heading: str, notes: Sequence[str] = (), as_in_r: bool = False
) -> Anova:
    """Return a table that counts the dropped rows; only in HTML, if its text must be `as_in_r`."""
    dropped = fit.design.dropped_notes
    if as_in_r:
        return Anova(table, heading, notes, asides=dropped)
    return Anova(table, heading, [*notes, *dropped])


def with_response(title: str, fit: Fit) -> str:
    """Return the heading of a table of one model's terms."""
    return f"{title}\n\nResponse: {wrapped(response_name(fit))}"


def deviance_anova(fit: Fit, kind: int, model: str = "", notes: Sequence[str] = ()) -> Anova:
    """Return the likelihood-ratio tests of a model's terms. Type 1 has any line on the `model`."""
    if kind > 1:
        heading = with_response(f"{DEVIANCE_TITLE} (Type {ROMAN[kind]} tests)", fit)
        return classical(fit, marginal_deviances(fit, kind), heading, notes)
    heading = with_response(DEVIANCE_TITLE + f"\n\n{model}" * bool(model), fit)
    heading += "\n\nTerms added sequentially (first to last)\n\n"
    return classical(fit, sequential_deviances(fit), heading, notes, as_in_r=True)


def classical_between(
    fits: Sequence[Fit], table: pd.DataFrame, title: str, as_in_r: bool = True
) -> Anova:
    """Return a table that compares nested models."""
    return classical(fits[-1], table, f"{title}\n\n{model_list(fits)}", as_in_r=as_in_r)


def wald_anova(covariance: Covariance, kind: int) -> Anova:
    """Return the Wald tests of a model's terms."""
    heading = with_response(f"Anova Table (Type {ROMAN[kind]} Wald tests)", covariance.fit)
    return Anova(wald_table(covariance, kind), heading, _notes([covariance]))


def wald_between(covariances: Sequence[Covariance]) -> Anova:
    """Return the Wald tests that compare nested models."""
    heading = f"Wald test\n\n{model_list([each.fit for each in covariances])}"
    smallest = max(covariances, key=lambda each: each.fit.df_residual)
    used = [each for each in covariances if each is not smallest]
    return Anova(nested_wald_table(covariances), heading, _notes(used))


def neighbours(covariance: Covariance, changes: str, table: pd.DataFrame) -> Anova:
    """Return the table of single "deletions" or "additions"."""
    heading = f"Single term {changes}\n\nModel:\n{wrapped(covariance.fit.spec.request.formula)}"
    return Anova(table, heading, _notes([covariance]))


def _notes(covariances: Sequence[Covariance]) -> list[str]:
    titles = dict.fromkeys(each.title for each in covariances if each.meat is not None)
    errors = [f"Wald tests. Standard errors: {'; '.join(titles)}."] * bool(titles)
    return [*errors, *covariances[-1].fit.design.dropped_notes]
