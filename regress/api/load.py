"""``load``."""

import os
from functools import partial
from typing import Any

from regress.api.arguments import Env
from regress.api.fitting import scope_of
from regress.api.model import Model
from regress.api.registry import model_class
from regress.storage import file
from regress.storage.fits import decode
from regress.storage.values import Plain
from regress.transforms.bindings import Scope


def load(path: str | os.PathLike[str], *, env: Env | None = None) -> Any:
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
    return file.read(path, partial(_opened, None if env is None else scope_of(env)))


def _opened(env: Scope | None, saved: Plain) -> Model:
    kind = model_class(saved["estimator"])
    fit, steps = decode(saved, kind._estimator, {} if env is None else env)
    return kind(fit, env, steps)
