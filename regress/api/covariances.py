"""``cluster`` and ``newey_west``."""

from collections.abc import Sequence
from copy import copy

import pandas as pd

from regress.api.arguments import Vector
from regress.errors import RegressError
from regress.inference.clusters import Cluster
from regress.inference.sandwich import NeweyWest
from regress.options import flag, whole_number

_MOST_GROUPINGS = 4


def cluster(*groups: str | Sequence[str] | Vector, fix: bool = False) -> Cluster:
    """Ask for errors clustered by one or more groupings. In R: ``sandwich::vcovCL``.

    A t test has G - 1 degrees of freedom, where G is the number of clusters in the coarsest
    grouping.

    Parameters
    ----------
    *groups
        Names of columns, or a list of them; or Series (aligned by index), or arrays (by position).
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
    """
    given = groups[0] if len(groups) == 1 and isinstance(groups[0], list | tuple) else ()
    listed = 0 < len(given) <= _MOST_GROUPINGS and all(
        isinstance(g, str | pd.Series) for g in given
    )
    if not 1 <= len(groups) <= _MOST_GROUPINGS:
        raise RegressError(f'cluster() takes 1 to {_MOST_GROUPINGS} groupings: cluster("a", "b").')
    return Cluster(tuple(map(copy, given if listed else groups)), flag("fix", fix))


def newey_west(*, lags: int | None = None) -> NeweyWest:
    """Ask for Newey-West errors. In R: ``sandwich::NeweyWest(fit, lag, prewhite = FALSE)``.

    The rows are taken to be in time order, as one series. A model with absorbed effects is refused.

    Parameters
    ----------
    lags
        How many rows apart errors may be correlated. By default, the whole part of
        ``4 (n / 100)^(2/9)``.

    Returns
    -------
    NeweyWest
        A value for any ``vcov=``.

    See Also
    --------
    cluster

    Examples
    --------
    >>> fit = rg.lm("mpg ~ weight", rg.datasets.load("Auto"))
    >>> fit.confint("weight", vcov=rg.newey_west(lags=4)).round(4)
             2.5 %  97.5 %
    weight -0.0084 -0.0069
    """
    return NeweyWest(None if lags is None else whole_number("lags", lags))
