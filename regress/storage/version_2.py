"""Turn a model of format version 2 into one of version 3, which gives the same answers."""

import numpy as np

from regress.formula.parser import parse
from regress.linalg.coefficients import Coefficients
from regress.storage.values import Plain, packed, unpacked

_RULES = {"cut": ("exact breaks", True), "ns": ("quantiles", []), "bs": ("quantiles", [])}


def migrate(model: Plain) -> Plain:
    """Return the model as version 3 would have written it."""
    typical = model["typical"] and _typical(model["typical"])
    return model | {
        "spec": _spec(model["spec"]),
        "estimates": _estimates(model),
        "covariance": model["covariance"] and _covariance(model["covariance"]),
        "typical": typical,
        "unidentified": None,
    }


def _spec(spec: Plain) -> Plain:
    """A frame's ordered factors took polynomial contrasts unasked, and go on doing so."""
    absorbed = spec["absorbed"]
    used = {each["contrast"]["name"] for each in spec["variables"] if each["contrast"]}
    return spec | {
        "random": [],
        "learned": [*spec["learned"], *_old_rules(spec)],
        **{key: spec[key] and spec[key] | {"bars": []} for key in ("terms", "instruments")},
        "absorbed": absorbed
        and absorbed | {"terms": absorbed["terms"] | {"bars": []}, "slopes": []},
        "variables": [each | {"smooth": None} for each in spec["variables"]],
        "default_contrasts": ["contr.treatment", "contr.poly"] * ("contr.poly" in used),
        "response_kind": "binomial" if spec["binomial"] else "number",
    }


def _old_rules(spec: Plain) -> list[Plain]:
    """``cut`` did not round its breaks to float32, and ``knots = c()`` overruled a spline's df."""
    parts = [spec["terms"], spec["instruments"], spec["absorbed"] and spec["absorbed"]["terms"]]
    saved = [
        each
        for terms in filter(None, parts)
        for each in (terms["response"], *terms["variables"], *terms["offsets"])
    ]
    calls = {n.key: n.function for s in filter(None, saved) for n in parse(s["expression"]).walk()}
    known = {(each["statistic"], parse(each["of"]).key) for each in spec["learned"]}
    return [
        {"statistic": rule[0], "of": key, "value": rule[1]}
        for key, function in calls.items()
        if (rule := _RULES.get(function)) and (rule[0], key) not in known
    ]


def _covariance(covariance: Plain) -> Plain:
    """Its clustered errors are of the usual type, and came with no caution."""
    options = covariance["options"]
    if options and options["kind"] == "cluster":
        options = options | {"type": "CR1"}
    return covariance | {"options": options, "caution": ""}


def _typical(typical: Plain) -> Plain:
    """Its grids know no pairs of values, no nesting, no bins, and nothing that is absorbed."""
    numbers = [each | {"pair": []} for each in typical["numbers"]]
    return typical | {"numbers": numbers, "nests": [], "binned": [], "absorbed": []}


def _estimates(model: Plain) -> Plain:
    estimates: Plain = model["estimates"]
    if model["estimator"] != "elastic_net":
        own: Plain = {"lm": {"excluded_instruments": None}, "ivreg": {"robust_tests": {}}}
        return estimates | own.get(model["estimator"], {})
    shifted, shift = (np.array(unpacked(estimates[k])) for k in ("shifted_coefficients", "shift"))
    intercept = model["names"][:1] == ["(Intercept)"]
    coefficients = Coefficients.of(shifted, shift=shift if intercept else None)
    return estimates | {"coefficients": packed(coefficients)}
