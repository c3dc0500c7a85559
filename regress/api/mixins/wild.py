"""The wild cluster bootstrap."""

import pandas as pd
from numpy.typing import ArrayLike

from regress.api.arguments import Seed
from regress.api.results.wild import WildTest
from regress.estimators.fit import Fit
from regress.inference.covariance import CovarianceKind, sandwich_of
from regress.inference.wild import MOST_DRAWS, one_grouping
from regress.options import probability, whole_number

NO_WILD_TEST = 'it is for least squares. Use vcov=rg.cluster("column", type="CR2").'


class WildBootstrap:
    """The test that a least-squares model has for few clusters."""

    _fit: Fit

    def wild_test(
        self,
        hypothesis: str | pd.DataFrame | ArrayLike,
        *,
        n: int = 9999,
        seed: Seed = None,
        level: float = 0.95,
        vcov: CovarianceKind = None,
    ) -> WildTest:
        """Test by the restricted wild cluster bootstrap. In R: ``fwildclusterboot::boottest``.

        Each draw gives every cluster's residuals under the hypothesis a random sign.

        Parameters
        ----------
        hypothesis
            One linear equation in the coefficients, as in `test`.
        n
            The number of draws. If the clusters have at most n patterns of signs, each is taken
            once, and the seed does not matter.
        seed
            Makes the draws repeatable.
        level
            The coverage of the interval.
        vcov
            ``rg.cluster("column")``. By default, the model's own clusters.

        Returns
        -------
        WildTest
            It has ``.p_value`` and ``.interval``. Ties count as extreme.

        See Also
        --------
        test, regress.cluster

        Examples
        --------
        >>> fit = rg.lm("mpg ~ weight", rg.datasets.load("Auto"), vcov=rg.cluster("cylinders"))
        >>> fit.wild_test("weight").n
        32
        """
        fit, n = self._fit, whole_number("n", n, 1, MOST_DRAWS)
        sandwich = fit.meat and fit.meat.choice if vcov is None else sandwich_of(vcov)
        fit.sample.rows("wild_test()")
        return WildTest(
            fit, one_grouping(sandwich), hypothesis, n, seed, probability("level", level)
        )
