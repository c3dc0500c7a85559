"""``load``."""

import os
from functools import partial
from typing import TypeAlias

from regress.api.arguments import Env
from regress.api.fitting import scope_of
from regress.api.glm import GeneralizedModel
from regress.api.ivreg import InstrumentedModel
from regress.api.lm import LinearModel
from regress.api.penalized_model import PenalizedModel
from regress.storage import file
from regress.storage.fits import decode

AnyModel: TypeAlias = LinearModel | InstrumentedModel | GeneralizedModel | PenalizedModel

_MODELS: dict[str, type[AnyModel]] = {
    "lm": LinearModel,
    "ivreg": InstrumentedModel,
    "glm": GeneralizedModel,
    "elastic_net": PenalizedModel,
}


def load(path: str | os.PathLike[str], *, env: Env | None = None) -> AnyModel:
    """Open a model that ``fit.save(path)`` wrote, executing nothing. In R: ``readRDS``.

    Parameters
    ----------
    path
        The file, from this version or any earlier one.
    env
        Your own functions that the formula calls, by name. They are needed only to predict.

    Returns
    -------
    Model
        It prints, tests and predicts as before. Calls that need the rows say so.

    See Also
    --------
    Model.save
    """
    fit, steps = file.read(path, partial(decode, env={} if env is None else scope_of(env)))
    return _MODELS[fit.estimator.name](fit, env, steps)
