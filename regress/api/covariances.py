"""``cluster``, ``newey_west`` and ``driscoll_kraay``."""

import re
from collections.abc import Sequence
from copy import copy
from typing import Literal

import pandas as pd

from regress.api.arguments import Vector
from regress.errors import RegressError
from regress.estimators.membership import Cells
from regress.inference.clusters import Cluster
from regress.inference.panels import OverTime
from regress.inference.sandwich import NeweyWest
from regress.options import flag, instance, one_of, whole_number

_MOST_GROUPINGS = 4
_NAME = r" *`[^`]+` *|[^`:^]+"


def cluster(
    *groups: str | Sequence[str] | Vector,
    type: Literal["CR1", "CR2", "CR3"] = "CR1",
    fix: bool = False,
) -> Cluster:
    """Ask for errors clustered by one or more groupings. In R: ``vcovCL`` and ``lm_robust``.

    Parameters
    ----------
    *groups
        Names of columns, or a list of them; or Series (aligned by index), or arrays (by position).
        ``"a:b"`` is one grouping, by the cells of two columns. Backticks quote a name.
    type
        ``"CR1"`` tests on G - 1 degrees of freedom, for the G clusters of the coarsest grouping.
        With few clusters use the bias-reduced ``"CR2"``, or the jackknife ``"CR3"``. Those take one
        grouping, and give each contrast Bell and McCaffrey's degrees of freedom.
    fix
        Whether to set to zero the negative eigenvalues that several groupings can give.

    Returns
    -------
    Cluster
        A value for any ``vcov=``.

    See Also
    --------
    newey_west

    Examples
    --------
    >>> fit = rg.lm("mpg ~ weight", rg.datasets.load("Auto"))
    >>> fit.confint("weight", vcov=rg.cluster("year")).round(4)
             2.5 %  97.5 %
    weight -0.0091 -0.0062
    <BLANKLINE>
    Standard errors: clustered by year (13 clusters).
    """
    given = groups[0] if len(groups) == 1 and isinstance(groups[0], list | tuple) else ()
    listed = 0 < len(given) <= _MOST_GROUPINGS and all(
        isinstance(g, str | pd.Series) for g in given
    )
    if not 1 <= len(groups) <= _MOST_GROUPINGS:
        raise RegressError(f'cluster() takes 1 to {_MOST_GROUPINGS} groupings: cluster("a", "b").')
    chosen = tuple(
        _read(g) if isinstance(g, str) else copy(g) for g in (given if listed else groups)
    )
    if one_of("type", type, ("CR1", "CR2", "CR3")) != "CR1" and len(chosen) > 1:
        raise RegressError(f"{type} takes one grouping. Choose the one with the fewest clusters.")
    return Cluster(chosen, flag("fix", fix), type)


def _read(group: str) -> str | Cells:
    """Read a column's name, or several that colons or carets join."""
    if re.fullmatch(rf"({_NAME})([:^]({_NAME}))+", group):
        names = re.findall(_NAME, group)
        return Cells(tuple(name.strip().strip("`") for name in names))
    return group[1:-1] if re.fullmatch(r"`[^`]+`", group) else group


def newey_west(
    lags: int | None = None,
    *,
    by: str | None = None,
    time: str | None = None,
    step: str | float | None = None,
) -> NeweyWest | OverTime:
    """Ask for Newey-West errors. In R: ``sandwich::NeweyWest(fit, lag, prewhite = FALSE)``.

    Without `time`, the rows are taken to be in time order, as one series, and a model with absorbed
    effects is refused. With it, the errors are those of fixest's ``NW(lags) ~ by + time``.

    Parameters
    ----------
    lags
        How many rows, or steps of time, apart errors may be correlated. By default, the whole part
        of ``4 (n / 100)^(2/9)``; with `time`, of the fourth root of the number of times.
    by
        The column of a panel's units, which are independent of one another.
    time
        The column of times: numbers, dates or an ordered factor.
    step
        What one step of time is, if the times do not show it. As in a formula's ``lag``.

    Returns
    -------
    NeweyWest or OverTime
        A value for any ``vcov=``.

    See Also
    --------
    cluster, driscoll_kraay

    Examples
    --------
    >>> fit = rg.lm("mpg ~ weight", rg.datasets.load("Auto"))
    >>> fit.confint("weight", vcov=rg.newey_west(lags=4)).round(4)
             2.5 %  97.5 %
    weight -0.0084 -0.0069
    <BLANKLINE>
    Standard errors: Newey-West, 4 lags.
    """
    if time is not None:
        return _over_time("panel Newey-West", lags, time, by, step)
    if by is not None or step is not None:
        raise RegressError('say what orders the rows, as in newey_west(2, by="firm", time="year").')
    return NeweyWest(None if lags is None else whole_number("lags", lags))


def driscoll_kraay(
    lags: int | None = None, *, time: str, step: str | float | None = None
) -> OverTime:
    """Ask for Driscoll-Kraay errors. In R: fixest's ``vcov = DK(lags) ~ time``.

    Errors may be correlated across all units, at one time and at nearby times. That takes many
    times: a t test has one degree of freedom fewer than there are.

    Parameters
    ----------
    lags, time, step
        As in `newey_west`.

    Returns
    -------
    OverTime
        A value for any ``vcov=``.

    See Also
    --------
    newey_west, cluster

    Examples
    --------
    >>> fit = rg.lm("mpg ~ weight", rg.datasets.load("Auto"))
    >>> fit.confint("weight", vcov=rg.driscoll_kraay(2, time="year")).round(3)
            2.5 %  97.5 %
    weight  -0.01  -0.006
    <BLANKLINE>
    Standard errors: Driscoll-Kraay, 2 lags of year.
    """
    return _over_time("Driscoll-Kraay", lags, time, None, step)


def _over_time(
    kind: str, lags: int | None, time: str, by: str | None, step: str | float | None
) -> OverTime:
    for name, column in {"time": time, "by": "" if by is None else by}.items():
        instance(name, column, str, "the name of a column")
    return OverTime(kind, None if lags is None else whole_number("lags", lags), time, by, step)
