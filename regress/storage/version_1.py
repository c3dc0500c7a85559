"""Turn a model of format version 1 into one of version 2."""

import re
from dataclasses import replace
from typing import Any

from regress.formula.parser import parse
from regress.formula.syntax import Node
from regress.formula.terms import Terms, expand
from regress.storage.specs import encode_node, encode_terms
from regress.storage.values import Plain

_ARRAYS = "triangle", "effects", "shift", "noise", "inverse", "shifted_coefficients", "coefficients"
_QUARTILES = ["Min", "1Q", "Median", "3Q", "Max"]


def migrate(old: Plain) -> Plain:
    """Return the same model. Version 1 had no covariance of its own, and no typical values."""
    tally, residuals, solution = old["tally"], old["residuals"], old["solution"]
    spec = _spec(old)
    arrays = {name: {"$array": solution[name], "shape": [-1]} for name in _ARRAYS}
    intercept = old["kind"] == "ivreg" or spec["terms"]["intercept"]
    listed = [] if residuals["names"] == _QUARTILES else residuals["names"]
    return {
        "estimator": old["kind"],
        "spec": spec,
        "names": old["names"],
        "rows": {
            "used": tally["rows"],
            "weighted": tally["weighted_rows"],
            "log_weights": tally["log_weights"],
            "dropped": tally["dropped"],
            "missing": [{"name": name, "rows": count} for name, count in tally["missing"].items()],
        },
        "estimates": {"solution": {"$solution": solution | arrays | {"intercept": intercept}}},
        "absorbed": None,
        "covariance": None,
        "typical": None,
        "centres": None,
        "residuals": {
            "values": _retagged(residuals["values"]),
            "weighted": residuals["weighted"],
            "approximate": residuals["approximate"],
            "rows": list(range(1, len(listed) + 1)),
            "labels": listed,
        },
        "steps": old["steps"]
        and [{"name": n, "values": _retagged(c)} for n, c in old["steps"].items()],
    }


def _spec(old: Plain) -> Plain:
    request = old["request"]
    learned = {_state_key(key): _retagged(value) for key, value in old["state"].items()}
    counted = {key for statistic, key in learned if statistic == "levels"}

    def rewritten(source: str) -> Node:
        return _rewritten(parse(source), counted)

    def terms(right: str) -> Plain:
        return encode_terms(
            _rewritten_terms(expand(parse(request["response"]), parse(right)), counted)
        )

    return {
        "terms": terms(request["right"]) | {"typed": request["typed"]},
        "instruments": request["instruments"] and terms(request["instruments"]),
        **{
            name: request[name] and encode_node(rewritten(request[name]))
            for name in ("weights", "subset")
        },
        **{name: request[name] for name in ("by_position", "na_action", "hierarchy", "method")},
        "contrasts": [
            {"variable": rewritten(key).key, "contrast": contrast}
            for key, contrast in request["contrasts"].items()
        ],
        "columns": [  # times were read in UTC, whatever their zone
            {"name": name, "kind": kind, "zone": 0 if kind == "date" else None, "ordered": False}
            for name, kind in old["columns"].items()
        ],
        "constants": [
            {"name": name, "value": _retagged(value)} for name, value in old["constants"].items()
        ],
        "functions": old["functions"],
        "absorbed": None,
        "binomial": False,
        "outcomes": [],
        "learned": [
            {"statistic": statistic, "of": rewritten(key).key, "value": _with_sum(statistic, value)}
            for (statistic, key), value in learned.items()
        ],
        "variables": [
            {"variable": rewritten(key).key} | each for key, each in old["variables"].items()
        ],
    }


def _state_key(key: str) -> tuple[str, str]:
    statistic, expression = re.split(" of | in ", key, maxsplit=1)
    return statistic, expression


def _with_sum(statistic: str, value: Any) -> Any:
    if statistic != "moments" or isinstance(value["mean"], dict):
        return value
    return value | {"sum": value["mean"] * value["count"]}


def _retagged(value: Any) -> Any:
    """Version 1 wrote a number that is not finite as ``{"": "inf"}``."""
    if isinstance(value, dict):
        return {key or "$number": _retagged(item) for key, item in value.items()}
    return list(map(_retagged, value)) if isinstance(value, list) else value


def _rewritten_terms(terms: Terms, counted: set[str]) -> Terms:
    assert terms.response is not None
    nodes = [*terms.variables.values(), *terms.offsets, *terms.unused]
    new = {node.key: _rewritten(node, counted) for node in nodes}
    return replace(
        terms,
        response=_rewritten(terms.response, counted),
        variables={new[key].key: new[key] for key in terms.variables},
        offsets=tuple(new[node.key] for node in terms.offsets),
        unused=tuple(new[node.key] for node in terms.unused),
        written=tuple(tuple(new[key].key for key in term) for term in terms.written),
    )


def _rewritten(old: Node, counted: set[str]) -> Node:
    """Spell out what a call meant in version 1, where it now means something else.

    `counted` are the calls that learned the levels of a factor. The label stays as it was.
    """
    name, tags = old.text, old.tags
    args = [_rewritten(arg, counted) for arg in old.args]
    if old.function in ("np.min", "np.max", "np.mean", "np.median", "np.quantile", "np.round"):
        name = name.removeprefix("np.")
        if name == "round":
            tags = tuple({"a": "x", "": ""}.get(tag, "digits") for tag in tags)
        elif not any(tag.startswith("na") for tag in tags):
            args, tags = [*args, Node("keyword", "TRUE")], (*tags, "na.rm")
    elif old.function == "as.numeric" and old.key in counted:
        args = [Node("call", "as.factor", tuple(args), ("",))]
    elif old.function == "seq" and tags in (("", "", ""), ("", "", "by"), ("from", "to", "by")):
        # The last value could pass the end by a rounding error.
        args[1] = parse(f"({args[1].source()}) + ({args[2].source()})/1e11")
    return Node(old.kind, name, tuple(args), tags).relabelled(old.label)
