"""Compare mixed models by their likelihoods, which are always those of ML."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.estimators.mixed.nesting import has_random_terms
from regress.inference.nested import numbered, refuse_own_penalties, refuse_unlike
from regress.labels import table_of
from regress.tails import chi_squared_p_value

_COLUMNS = ["npar", "AIC", "BIC", "logLik", "-2*log(L)", "Chisq", "Df", "Pr(>Chisq)"]


def likelihood_ratio_table(fits: Sequence[Fit], deviances: Sequence[float]) -> pd.DataFrame:
    """Test each fit against the one before it, given their `deviances`. They grow in size."""
    refuse_unlike(fits)
    refuse_own_penalties(fits)
    for number, (small, large) in enumerate(pairwise(fits), 1):
        if small.rank > large.rank or not has_random_terms(small.spec, large.spec):
            raise RegressError(
                f"models {number} and {number + 1} are not nested: neither has all the fixed and "
                "the random terms of the other. Refit the larger with the terms of both, or "
                "compare their .aic by maximum likelihood."
            )
    counts, values = np.array([fit.measures.parameters for fit in fits], float), np.array(deviances)
    df, ratios = np.diff(counts, prepend=np.nan), np.maximum(-np.diff(values, prepend=np.nan), 0)
    p_values = chi_squared_p_value(np.where(df > 0, ratios, np.nan), df)
    criteria = [values + penalty * counts for penalty in (2, np.log(fits[0].nobs))]
    columns = [counts, *criteria, -values / 2, values, ratios, df, p_values]
    return table_of(np.array(columns).T, numbered(len(fits)), _COLUMNS)
