"""Write numbers, arrays and estimates in strict JSON, which has no NaN or infinity."""

import base64
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from regress.estimators.freedom import Satterthwaite
from regress.frozen import FrozenDict
from regress.linalg.coefficients import Coefficients
from regress.linalg.solution import Solution

Plain = dict[str, Any]


def packed(value: Any) -> Any:
    """Return a value as JSON's types. The keys of its dicts are the schema's, never a user's."""
    if isinstance(value, Solution):
        return {"$solution": packed(_solution_fields(value))}
    if isinstance(value, Coefficients):
        return {"$coefficients": packed(_coefficient_fields(value))}
    if isinstance(value, Satterthwaite):
        return {"$satterthwaite": packed(value._asdict())}
    if isinstance(value, np.ndarray):
        content = base64.b64encode(value.astype("<f8").tobytes()).decode()
        return {"$array": content, "shape": list(value.shape)}
    if isinstance(value, Mapping):
        return {key: packed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [item if type(item) is str else packed(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"$number": repr(value)}
    return value


def unpacked(value: Any) -> Any:
    """Undo `packed`. Lists come back as tuples, and dicts frozen."""
    if isinstance(value, list):
        return tuple([item if type(item) is str else unpacked(item) for item in value])
    if not isinstance(value, dict):
        return value
    if "$number" in value:
        return float(value["$number"])
    if "$array" in value:
        return (
            np.frombuffer(base64.b64decode(value["$array"]), "<f8")
            .astype(float)
            .reshape(value["shape"])
        )
    if "$solution" in value:
        return _solution(unpacked(value["$solution"]))
    if "$coefficients" in value:
        return _coefficients(unpacked(value["$coefficients"]))
    if "$satterthwaite" in value:
        saved = unpacked(value["$satterthwaite"])
        return Satterthwaite(saved["variance"], saved["forms"], saved["links"], saved["signs"])
    return FrozenDict({key: unpacked(item) for key, item in value.items()})


def _coefficient_fields(estimates: Coefficients) -> Plain:
    return {
        "kept": estimates.kept.tolist(),
        "intercept": estimates.intercept,
        "shift": estimates.shift,
        "inverse": estimates.shifted_root,
        "shifted_coefficients": estimates.shifted_coefficients,
        "coefficients": estimates.coefficients,
    }


def _coefficients(saved: Plain) -> Coefficients:
    rank, width, root = len(saved["kept"]), len(saved["shift"]) - 1, saved["inverse"]
    return Coefficients(
        kept=np.arange(width)[list(saved["kept"])],
        intercept=bool(saved["intercept"]),
        shift=saved["shift"].reshape(width + 1),
        shifted_root=root.reshape(rank, rank if root.size else 0),
        shifted_coefficients=saved["shifted_coefficients"].reshape(rank),
        coefficients=saved["coefficients"].reshape(rank),
    )


def _solution_fields(solution: Solution) -> Plain:
    own = {"triangle": solution.triangle, "effects": solution.qty, "noise": solution.noise}
    return {**_coefficient_fields(solution), **own, "rss": solution.rss}


def _solution(saved: Plain) -> Solution:
    if saved["rss"] < 0:
        raise ValueError("a sum of squares is negative")
    estimates = _coefficients(saved)
    return Solution(
        **vars(estimates),
        rss=float(saved["rss"]),
        triangle=saved["triangle"].reshape(estimates.rank, estimates.width),
        qty=saved["effects"].reshape(estimates.rank),
        noise=saved["noise"].reshape(estimates.width + 1),
    )
