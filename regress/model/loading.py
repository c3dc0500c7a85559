"""``load``."""

import os
from functools import partial

from regress.design.memory import Scope
from regress.instruments import InstrumentedFit
from regress.model.door import scope_of
from regress.model.instrumented import InstrumentedModel
from regress.model.linear import LinearModel
from regress.storage import file
from regress.storage.plain import decode


def load(
    path: str | os.PathLike[str], *, env: Scope | None = None
) -> LinearModel | InstrumentedModel:
    """Open a model that ``fit.save(path)`` wrote. Nothing in the file is executed.

    The model prints, tests and predicts as before. Calls that need the rows say so.

    Parameters
    ----------
    env
        Your own functions that the formula calls, by name. They are needed only to predict.
    """
    fit, steps = file.read(path, partial(decode, env={} if env is None else scope_of(env)))
    return (
        InstrumentedModel(fit, env)
        if isinstance(fit, InstrumentedFit)
        else LinearModel(fit, env, steps)
    )
