"""The envelope of a saved model: its format, its version and its checksum."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from regress.errors import DataError, RegressError
from regress.files import write_atomically
from regress.storage import version_1, version_2

T = TypeVar("T")

FORMAT = "regress model"
VERSION = 3
_MIGRATIONS = version_1.migrate, version_2.migrate
_DAMAGE = (  # what decoding may raise, if a file was edited and its checksum made again
    ValueError, TypeError, LookupError, AttributeError, ArithmeticError, AssertionError,
    RecursionError,
)  # fmt: skip


class UnknownEstimator(DataError):
    """A sound file holds a kind of model that this version does not have."""


def write(path: object, model: dict[str, Any]) -> None:
    """Write a model's plain data to one JSON file, atomically."""
    body = _canonical(model)
    head = json.dumps({"format": FORMAT, "version": VERSION, "sha256": _checksum(body)})
    write_atomically(_as_path(path), f'{head[:-1]}, "model":\n{body}}}\n'.encode())


def read(path: object, decode: Callable[[dict[str, Any]], T]) -> T:
    """Check a file's envelope, and decode the model in it, as of the current version."""
    content = _as_path(path).read_bytes()
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise DataError(
            f"{path} is not a saved model, or it was cut short: it is not valid JSON."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError(f"{path} is not a model saved by regress.")
    version: Any = document.get("version")
    if type(version) is int and version > VERSION:
        raise DataError(
            f"{path} has format version {version}, newer than this regress reads ({VERSION}). "
            "Upgrade regress."
        )
    try:
        model = document["model"]
        if version in range(1, VERSION + 1) and document["sha256"] == _checksum(_canonical(model)):
            with np.errstate(invalid="raise"):
                for migrate in _MIGRATIONS[version - 1 :]:
                    model = migrate(model)
                return decode(model)
        cause = "its checksum does not match"
    except UnknownEstimator:
        raise
    except _DAMAGE as error:
        cause = f"{type(error).__name__}: {error}"
    raise DataError(
        f"{path} was edited or damaged after it was saved ({cause}). Fit and save the model again."
    )


def _canonical(model: object) -> str:
    return json.dumps(model, separators=(",", ":"), allow_nan=False)


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise RegressError(f"path must be a file's name, not a {type(path).__name__}.")
    return Path(path).expanduser()
