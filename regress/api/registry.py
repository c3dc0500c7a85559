"""The kinds of model, by their estimators' names in a file. Each is imported on first use."""

from pkgutil import resolve_name

from regress.api.model import Model
from regress.errors import listing
from regress.storage.file import UnknownEstimator

MODELS = {
    "lm": "regress.api.lm:LinearModel",
    "ivreg": "regress.api.ivreg:InstrumentedModel",
    "gam": "regress.api.gam:AdditiveModel",
    "rlm": "regress.api.robust:RobustModel",
    "rq": "regress.api.robust:QuantileModel",
    "loess": "regress.api.loess:LocalModel",
    "glm": "regress.api.glm:GeneralizedModel",
    "glmer": "regress.api.glmer:GeneralizedMixedModel",
    "lmer": "regress.api.lmer:MixedModel",
    "multinom": "regress.api.multinom:MultinomialModel",
    "polr": "regress.api.polr:OrdinalModel",
    "elastic_net": "regress.api.penalized_model:PenalizedModel",
}


def model_class(name: str) -> type[Model]:
    """Return the class of the models of an estimator."""
    if name not in MODELS:
        raise UnknownEstimator(
            f"the file holds a model from the estimator {name!r}, and this regress knows only "
            f"{listing(list(MODELS), 20)}. Upgrade regress."
        )
    return resolve_name(MODELS[name])
