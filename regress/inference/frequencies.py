"""Tables of frequencies: in a model of classes, whole weights count the cases in each row."""

from operator import and_

from regress.design.rows import Rows
from regress.design.sample import AbsentSample
from regress.errors import RegressError
from regress.estimators.fit import Fit


def counted_cases(fit: Fit) -> int | None:
    """Return the number of cases, if the fit is of such a table. A file keeps only their sum."""
    if not (fit.link.classes and fit.weighted):
        return None
    if (total := fit.measures.rows) % 1 or total == fit.nobs:
        return None
    whole = isinstance(fit.sample, AbsentSample) or fit.sample.reduce(_whole_weights, and_)
    return int(total) if whole else None


def refuse_counts(fit: Fit, purpose: str, if_sampled: str) -> None:
    """Refuse a call that would take each row of a table as one case."""
    if cases := counted_cases(fit):
        raise RegressError(
            f"{purpose} would take each of the {fit.nobs:,} rows as one case, but the weights "
            f"count {cases:,}. Write the table out, as in df.loc[df.index.repeat(df.Freq)], and "
            f"fit that without weights. If they are sampling weights, pass {if_sampled}, where "
            "id is a column that tells the sampled units apart."
        )


def _whole_weights(rows: Rows) -> bool:
    return rows.weights is None or not (rows.weights % 1).any()
