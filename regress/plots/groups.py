"""The predicted effects of a mixed model's groups."""

from collections.abc import Sequence

import numpy as np

from regress.errors import RegressError
from regress.options import one_of, probability
from regress.plots.canvas import GUIDE, Axes, Figure, Fitted, describe, name_rows, panels, record_of
from regress.tails import t_multiplier

_MOST_NAMED = 40
_MOST_DRAWN = 500


def random_effects(
    fit: Fitted,
    factor: str | None = None,
    *,
    level: float = 0.95,
    ax: "Axes | Sequence[Axes] | None" = None,
) -> Figure:
    """Draw the groups' effects in order of size, with intervals. In R: ``dotplot(ranef(fit))``.

    Of more than 500 levels, an even share is drawn, with the least and the greatest.

    Parameters
    ----------
    fit
        A mixed model.
    factor
        One of its grouping factors. By default, all.
    level
        The coverage of the intervals, which take the fixed effects and the variances as known.
    ax
        Axes to draw on, one for each column of each factor. By default, a new figure.

    Returns
    -------
    Figure
        The matplotlib figure.

    See Also
    --------
    coefficients : For the fixed effects.
    """
    record = record_of(fit)
    if not (effects := record.random_effects()):
        raise RegressError("this model has no random effects. Fit one with rg.lmer().")
    errors = record.random_effects(errors=True)
    multiplier = t_multiplier(probability("level", level), np.inf)
    labels = list(effects) if factor is None else [one_of("factor", factor, effects)]
    shown = [(label, name) for label in labels for name in effects[label]]
    axes = panels(ax, len(shown))
    for each, (label, name) in zip(axes, shown, strict=True):
        table = effects[label]
        ranks = np.unique(np.linspace(0, len(table) - 1, min(len(table), _MOST_DRAWN)).round())
        order = np.argsort(-table.iloc[:, 0].to_numpy(), kind="stable")[ranks.astype(np.intp)]
        values = table[name].to_numpy()[order]
        margins = multiplier * errors[label][name].to_numpy()[order]
        each.axvline(0, **GUIDE)
        named = len(table) <= _MOST_NAMED
        # Many intervals merge into a band, which must not hide the estimates.
        rows, color = (ranks, "C0") if named else (ranks + 1, "0.8")
        each.hlines(rows, values - margins, values + margins, color=color, linewidth=0.8)
        each.plot(values, rows, "o", color="C0", markersize=4 if named else 1.5)
        if named:
            name_rows(each, table.index[order].tolist())
        else:
            each.invert_yaxis()
        describe(each, name, label if named else f"Rank of {label}")
    return axes[0].figure
