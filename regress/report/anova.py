"""R's and car's headings for the analysis-of-variance tables."""

from collections.abc import Sequence

from regress.design.memory import Scope
from regress.fit import Fit
from regress.inference.anova import sequential_table, type_2_table, type_3_table
from regress.inference.coefficients import warn_if_perfect
from regress.inference.nested import nested_table
from regress.options import one_of
from regress.report.describe import model_list, response_name, wrapped
from regress.report.printout import Anova
from regress.selection.single import addition_table, deletion_table

_TYPES = {
    1: (sequential_table, "Analysis of Variance Table"),
    2: (type_2_table, "Anova Table (Type II tests)"),
    3: (type_3_table, "Anova Table (Type III tests)"),
}
_ROMAN = {"I": 1, "II": 2, "III": 3}


def anova_of(fit: Fit, kind: int | str) -> Anova:
    """Return the table of one model."""
    kind = one_of("type", kind, (*_TYPES, *_ROMAN))
    tabulate, title = _TYPES[_ROMAN[kind] if isinstance(kind, str) else kind]
    warn_if_perfect(fit)
    return Anova(tabulate(fit), f"{title}\n\nResponse: {wrapped(response_name(fit))}")


def anova_between(fits: Sequence[Fit]) -> Anova:
    """Return the table that compares nested models."""
    return Anova(nested_table(fits), f"Analysis of Variance Table\n\n{model_list(fits)}")


def deletions(fit: Fit, scope: str | Sequence[str] | None) -> Anova:
    """Return the table of ``drop1``."""
    return Anova(
        deletion_table(fit, scope),
        f"Single term deletions\n\nModel:\n{wrapped(fit.spec.terms.text)}",
    )


def additions(fit: Fit, scope: str | Sequence[str], names: Scope) -> Anova:
    """Return the table of ``add1``."""
    return Anova(
        addition_table(fit, scope, names),
        f"Single term additions\n\nModel:\n{wrapped(fit.spec.terms.text)}",
    )
