"""The estimators, by the names that files know them by."""

from regress.estimators.fit import Estimator
from regress.estimators.glm.estimator import Generalized
from regress.estimators.least_squares import LeastSquares
from regress.estimators.penalized.fit import Penalized
from regress.estimators.two_stages import TwoStages

ESTIMATORS: dict[str, type[Estimator]] = {
    each.name: each for each in (LeastSquares, TwoStages, Generalized, Penalized)
}
