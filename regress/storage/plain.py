"""A fit as plain data, and back. docs/saving.md describes the fields."""

import base64
import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from regress.design.contrasts import Contrast
from regress.design.frame import Tally
from regress.design.layout import Variable
from regress.design.memory import Memory, Scope
from regress.design.sample import LeftBehind, ResidualSummary
from regress.design.spec import Request, Spec
from regress.fit import Fit
from regress.formula.parser import parse
from regress.formula.syntax import Node
from regress.formula.terms import Terms, expand
from regress.inference.residuals import summarize_residuals
from regress.instruments import InstrumentedFit, joint_layout, two_stages
from regress.linalg.arrays import Floats
from regress.linalg.solution import Solution

Plain = dict[str, Any]


def encode(fit: Fit, steps: pd.DataFrame | None) -> Plain:
    """Return all of a fit but its rows and the user's functions."""
    spec, memory = fit.spec, fit.spec.memory
    instrumented = isinstance(fit, InstrumentedFit)
    described = {
        "request": _encode_request(spec.request),
        "columns": memory.columns,
        "constants": memory.constants,
        "functions": list(memory.functions),
        "state": memory.state,
        "variables": spec.variables,
        "names": fit.layout.names,
        "tally": fit.sample.tally,
        "residuals": summarize_residuals(fit),
        "steps": None if steps is None else steps.to_dict("list"),
    }
    solution = fit.stages.joint if isinstance(fit, InstrumentedFit) else fit.solution
    return {
        "kind": "ivreg" if instrumented else "lm",
        **_plain(described),
        "solution": _encode_solution(solution),
    }


def decode(model: Plain, env: Scope) -> tuple[Fit, pd.DataFrame | None]:
    """Return the fit, and the table of steps if it has one."""
    saved = _restored(model)
    functions = {
        name: env[name] if callable(env.get(name)) else None for name in saved["functions"]
    }
    memory = Memory(saved["columns"], saved["constants"], functions, saved["state"])
    variables = {
        key: Variable(
            **fields | {"contrast": fields["contrast"] and Contrast(**fields["contrast"])}
        )
        for key, fields in saved["variables"].items()
    }
    spec = Spec(_decode_request(saved["request"]), memory, variables)
    if tuple(spec.layout.names) != saved["names"]:
        raise ValueError("the formula does not give the columns that were saved")
    sample = LeftBehind(Tally(**saved["tally"]), ResidualSummary(**saved["residuals"]))
    layout = joint_layout(spec)[0] if saved["kind"] == "ivreg" else spec.layout
    solution = _decode_solution(saved["solution"], len(layout.names), layout.intercept)
    steps = saved["steps"] and pd.DataFrame(
        {name: list(column) for name, column in saved["steps"].items()}
    )
    return (two_stages if saved["kind"] == "ivreg" else Fit)(spec, sample, solution), steps


def _encode_request(request: Request) -> Plain:
    def source(node: Node | None) -> str | None:
        return None if node is None else node.source()

    return {
        "response": source(request.terms.response),
        "right": source(request.terms.right),
        "typed": request.terms.typed,
        "instruments": source(request.instruments.right if request.instruments else None),
        "weights": source(request.weights),
        "subset": source(request.subset),
        "by_position": request.positions is not None,
        "na_action": request.na_action,
        "contrasts": dict(request.contrasts),
        "hierarchy": request.hierarchy,
        "method": request.method,
    }


def _decode_request(saved: Plain) -> Request:
    def terms(right: str) -> Terms:
        return expand(parse(saved["response"]), parse(right))

    return Request(
        terms=replace(terms(saved["right"]), typed=saved["typed"]),
        instruments=saved["instruments"] and terms(saved["instruments"]),
        weights=saved["weights"] and parse(saved["weights"]),
        subset=saved["subset"] and parse(saved["subset"]),
        positions=np.empty(0, dtype=np.intp) if saved["by_position"] else None,
        na_action=saved["na_action"],
        contrasts={key: Contrast(**fields) for key, fields in saved["contrasts"].items()},
        hierarchy=saved["hierarchy"],
        method=saved["method"],
    )


def _shapes(rank: int, width: int) -> dict[str, tuple[int, ...]]:
    return {
        "triangle": (rank, width),
        "effects": (rank,),
        "shift": (width + 1,),
        "noise": (width + 1,),
        "inverse": (rank, rank),
        "shifted_coefficients": (rank,),
        "coefficients": (rank,),
    }


def _encode_solution(solution: Solution) -> Plain:
    arrays = {name: getattr(solution, name) for name in _shapes(solution.rank, solution.width)}
    packed = {
        name: base64.b64encode(array.astype("<f8").tobytes()).decode()
        for name, array in arrays.items()
    }
    return {"rss": solution.rss, "kept": solution.kept.tolist(), **packed}


def _decode_solution(saved: Plain, width: int, intercept: bool) -> Solution:
    kept = np.arange(width)[list(saved["kept"])]
    arrays: dict[str, Floats] = {
        name: np.frombuffer(base64.b64decode(saved[name]), "<f8").astype(float).reshape(shape)
        for name, shape in _shapes(len(kept), width).items()
    }
    return Solution(rss=float(saved["rss"]), kept=kept, intercept=intercept, **arrays)


def _plain(value: Any) -> Any:
    """Make a value fit for strict JSON, which has no NaN or infinity."""
    if isinstance(value, Contrast):
        return _plain(vars(value))
    if isinstance(value, dict) or hasattr(value, "_asdict"):
        items = value if isinstance(value, dict) else value._asdict()
        return {key: _plain(item) for key, item in items.items()}
    if isinstance(value, list | tuple):
        return [item if type(item) is str else _plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"": repr(float(value))}  # no name in a model is empty
    return value


def _restored(value: Any) -> Any:
    """Undo `_plain`. Lists come back as tuples."""
    if isinstance(value, dict):
        return (
            float(value[""])
            if "" in value
            else {key: _restored(item) for key, item in value.items()}
        )
    return tuple(map(_restored, value)) if isinstance(value, list) else value
