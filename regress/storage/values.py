"""Write numbers, arrays and solutions in strict JSON, which has no NaN or infinity."""

import base64
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from regress.frozen import FrozenDict
from regress.linalg.solution import Solution

Plain = dict[str, Any]


def packed(value: Any) -> Any:
    """Return a value as JSON's types. The keys of its dicts are the schema's, never a user's."""
    if isinstance(value, Solution):
        return {"$solution": packed(_solution_fields(value))}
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
    return FrozenDict({key: unpacked(item) for key, item in value.items()})


def _solution_fields(solution: Solution) -> Plain:
    return {
        "rss": solution.rss,
        "kept": solution.kept.tolist(),
        "intercept": solution.intercept,
        "triangle": solution.triangle,
        "effects": solution.qty,
        "shift": solution.shift,
        "noise": solution.noise,
        "inverse": solution.inverse,
        "shifted_coefficients": solution.shifted_coefficients,
        "coefficients": solution.coefficients,
    }


def _solution(saved: Plain) -> Solution:
    rank, width = len(saved["kept"]), len(saved["shift"]) - 1
    if saved["rss"] < 0:
        raise ValueError("a sum of squares is negative")
    return Solution(
        rss=float(saved["rss"]),
        kept=np.arange(width)[list(saved["kept"])],
        intercept=bool(saved["intercept"]),
        triangle=saved["triangle"].reshape(rank, width),
        qty=saved["effects"].reshape(rank),
        shift=saved["shift"].reshape(width + 1),
        noise=saved["noise"].reshape(width + 1),
        inverse=saved["inverse"].reshape(rank, rank),
        shifted_coefficients=saved["shifted_coefficients"].reshape(rank),
        coefficients=saved["coefficients"].reshape(rank),
    )
