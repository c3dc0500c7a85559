"""``model_matrix``."""

import pandas as pd

from regress.api.arguments import Contrasts, Data, Env, Formula, Hierarchy
from regress.api.fitting import read_call, scope_of
from regress.design.build import build
from regress.design.request import Options
from regress.estimators.least_squares import LeastSquares


def model_matrix(
    formula: Formula,
    data: Data,
    *,
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    env: Env | None = None,
) -> pd.DataFrame:
    """Return the matrix that `lm` would fit. In R: ``model.matrix(formula, data)``.

    Parameters
    ----------
    formula, data, contrasts, hierarchy, env
        As in `lm`. The response is optional.

    Returns
    -------
    DataFrame
        A row for each complete row, and a column for each coefficient.

    See Also
    --------
    regress.sklearn.FormulaTransformer : Makes the same columns of new data.

    Examples
    --------
    >>> rg.model_matrix("~ x + g", {"x": [1, 2, 3], "g": ["a", "b", "a"]})
       (Intercept)    x   gb
    0          1.0  1.0  0.0
    1          1.0  2.0  1.0
    2          1.0  3.0  0.0
    """
    options = Options(contrasts=contrasts, hierarchy=hierarchy)
    request, dataset = read_call(LeastSquares(), formula, data, options, lasting=False)
    return build(request, dataset, scope_of(env)).matrix()
