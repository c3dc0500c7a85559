"""R's and car's headings for the tables that test terms."""

from collections.abc import Sequence

import pandas as pd

from regress.estimators.fit import Fit
from regress.inference.anova import wald_table
from regress.inference.covariance import Covariance
from regress.inference.nested import nested_wald_table
from regress.report.describe import model_list, response_name, wrapped
from regress.report.printout import Anova

ROMAN = {1: "I", 2: "II", 3: "III"}


def classical(
    fit: Fit, table: pd.DataFrame, heading: str, kind: int = 1, notes: Sequence[str] = ()
) -> Anova:
    """Return a table that counts the dropped rows, except in the text that is R's ``anova``."""
    dropped = fit.design.dropped_notes
    if kind == 1:
        return Anova(table, heading, notes, asides=dropped)
    return Anova(table, heading, [*notes, *dropped])


def wald_anova(covariance: Covariance, kind: int) -> Anova:
    """Return the Wald tests of a model's terms."""
    title = f"Anova Table (Type {ROMAN[kind]} Wald tests)"
    heading = f"{title}\n\nResponse: {wrapped(response_name(covariance.fit))}"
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
