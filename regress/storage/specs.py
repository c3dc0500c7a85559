"""The schema of a spec. Every key is spelled out, so that no renaming in the code alters a file."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from regress.data.column import as_typed
from regress.data.contrasts import Contrast
from regress.design.layout import Smooth, Variable
from regress.design.spec import Absorption, Grouping, Request, ResponseKind, Spec
from regress.errors import DataError
from regress.formula.parser import parse
from regress.formula.syntax import Node
from regress.formula.terms import Terms
from regress.frozen import FrozenDict
from regress.linalg.slopes import SlopeBasis
from regress.storage.values import Plain
from regress.transforms.bindings import Bindings, ColumnType, Scope


def encode_spec(spec: Spec) -> Plain:
    """Return all of a spec but the user's functions, and whatever could identify rows."""
    request, bindings = spec.request, _without_identifiers(spec)
    return {
        "terms": encode_terms(request.terms),
        "instruments": request.instruments and encode_terms(request.instruments),
        "absorbed": request.absorbed and _encode_absorbed(request.absorbed, spec),
        "random": list(map(_encode_grouping, spec.random)),
        "weights": encode_node(request.weights),
        "subset": encode_node(request.subset),
        "by_position": request.positions is not None,
        "na_action": request.na_action,
        "hierarchy": request.hierarchy,
        "method": request.method,
        "response_kind": request.response_kind.name,
        "outcomes": spec.outcomes,
        "contrasts": [
            {"variable": key, "contrast": _encode_contrast(contrast)}
            for key, contrast in request.contrasts.items()
        ],
        "default_contrasts": request.default_contrasts,
        "columns": [_encode_column(name, bindings.type_of(name)) for name in bindings.columns],
        "constants": [{"name": name, "value": value} for name, value in bindings.constants.items()],
        "functions": list(bindings.functions),
        "learned": [
            {"statistic": statistic, "of": key, "value": value}
            for (statistic, key), value in bindings.state.items()
        ],
        "variables": [
            {
                "variable": key,
                "names": variable.names,
                "levels": variable.levels,
                "contrast": variable.contrast and _encode_contrast(variable.contrast),
                "smooth": variable.smooth and _encode_smooth(variable.smooth),
            }
            for key, variable in spec.variables.items()
        ],
    }


def decode_spec(saved: Plain, env: Scope) -> Spec:
    """Undo `encode_spec`. The user's functions come from `env`, or are None."""
    bindings = Bindings().adding(
        columns={each["name"]: _decode_column(each) for each in saved["columns"]},
        constants={each["name"]: each["value"] for each in saved["constants"]},
        functions={
            name: env[name] if callable(env.get(name)) else None for name in saved["functions"]
        },
        state={(each["statistic"], _key(each["of"])): each["value"] for each in saved["learned"]},
    )
    variables = {
        _key(each["variable"]): Variable(
            each["names"],
            each["levels"],
            each["contrast"] and _decode_contrast(each["contrast"]),
            each["smooth"] and _decode_smooth(each["smooth"]),
        )
        for each in saved["variables"]
    }
    absorption = _decode_absorbed(saved["absorbed"]) if saved["absorbed"] else Absorption()
    random = tuple(map(_decode_grouping, saved["random"]))
    slopes = {
        each["factor"]: SlopeBasis(each["centres"], each["maps"], each["shown"] > 0)
        for each in (saved["absorbed"]["slopes"] if saved["absorbed"] else ())
    }
    return Spec(
        _decode_request(saved), bindings, FrozenDict(variables), outcomes=saved["outcomes"],
        absorption=absorption, random=random, slopes=FrozenDict(slopes),
    )  # fmt: skip


def _decode_request(saved: Plain) -> Request:
    return Request(
        terms=_decode_terms(saved["terms"]),
        instruments=saved["instruments"] and _decode_terms(saved["instruments"]),
        absorbed=saved["absorbed"] and _decode_terms(saved["absorbed"]["terms"]),
        weights=saved["weights"] and _decode_node(saved["weights"]),
        subset=saved["subset"] and _decode_node(saved["subset"]),
        positions=np.empty(0, dtype=np.intp) if saved["by_position"] else None,
        na_action=saved["na_action"],
        mixed=bool(saved["random"]),
        hierarchy=saved["hierarchy"],
        method=saved["method"],
        response_kind=ResponseKind(saved["response_kind"]),
        contrasts=FrozenDict(
            {
                _key(each["variable"]): _decode_contrast(each["contrast"])
                for each in saved["contrasts"]
            }
        ),
        default_contrasts=saved["default_contrasts"],
    )


def encode_node(node: Node | None) -> Plain | None:
    """Return an expression with all its digits, and its label."""
    return None if node is None else {"expression": node.source(), "label": node.label}


def encode_terms(terms: Terms) -> Plain:
    """Return each term as the positions of its variables, so that loading expands no formula."""
    nodes = [*terms.variables.values(), *terms.offsets, *terms.unused]
    position = {node.key: i for i, node in enumerate(nodes)}
    return {
        "response": encode_node(terms.response),
        "right": terms.right,
        "typed": terms.typed,
        "intercept": terms.intercept,
        "variables": list(map(encode_node, terms.variables.values())),
        "offsets": list(map(encode_node, terms.offsets)),
        "bars": list(map(encode_node, terms.bars)),
        "unused": list(map(encode_node, terms.unused)),
        "terms": [[position[key] for key in term] for term in terms.written],
        "subtracted": [
            [position[key] for key in term]
            for term in terms.subtracted
            if position.keys() >= {*term}
        ],
    }


def _decode_terms(saved: Plain) -> Terms:
    variables, offsets, unused = (
        tuple(map(_decode_node, saved[part])) for part in ("variables", "offsets", "unused")
    )
    keys = [node.key for node in (*variables, *offsets, *unused)]
    return Terms(
        response=saved["response"] and _decode_node(saved["response"]),
        right=saved["right"],
        typed=saved["typed"],
        intercept=bool(saved["intercept"]),
        variables=FrozenDict(zip(keys, variables, strict=False)),
        offsets=offsets,
        unused=unused,
        written=tuple(tuple(keys[i] for i in term) for term in saved["terms"]),
        subtracted=tuple(tuple(keys[i] for i in term) for term in saved["subtracted"]),
        bars=tuple(map(_decode_node, saved["bars"])),
    )


def _encode_absorbed(terms: Terms, spec: Spec) -> Plain:
    absorption = spec.absorption
    return {
        "terms": encode_terms(terms),
        "singletons": absorption.singletons,
        "perfect": absorption.perfect,
        "factors": list(map(_encode_grouping, absorption.groupings)),
        "slopes": [
            {"factor": f, "centres": each.centres, "maps": each.maps, "shown": each.shown * 1.0}
            for f, each in spec.slopes.items()
        ],
    }


def _decode_absorbed(saved: Plain) -> Absorption:
    groupings = tuple(map(_decode_grouping, saved["factors"]))
    return Absorption(groupings, saved["singletons"], saved["perfect"])


def _encode_grouping(grouping: Grouping) -> Plain:
    label, levels, size = grouping
    parts = [_encode_levels(levels.get_level_values(i)) for i in range(levels.nlevels)]
    return {"label": label, "size": size, "levels": parts}


def _decode_grouping(saved: Plain) -> Grouping:
    parts = [_decode_levels(part) for part in saved["levels"]]
    levels = parts[0] if len(parts) == 1 else pd.MultiIndex.from_arrays(parts)
    return Grouping(saved["label"], levels, saved["size"])


def _encode_levels(levels: pd.Index) -> Plain:
    """Times are whole numbers in the unit of their type."""
    values = levels.to_numpy()
    plain = values.view(np.int64) if values.dtype.kind == "M" else values
    return {"type": str(values.dtype), "values": plain.tolist()}


def _decode_levels(saved: Plain) -> pd.Index:
    values = as_typed(np.array(saved["values"], saved["type"]))
    return pd.Index(values, values.dtype)


def _decode_node(saved: Plain) -> Node:
    return parse(saved["expression"], absorbed=True).relabelled(saved["label"])


def _key(expression: str) -> str:
    return parse(expression).key


def _without_identifiers(spec: Spec) -> Bindings:
    """The lists and texts by which a subset chose its rows may name them. Single numbers stay."""
    bindings = spec.bindings
    numbers = {
        name: value for name, value in bindings.constants.items() if isinstance(value, float | bool)
    }
    return bindings.only(spec.request.needed).adding(constants=numbers)


def _encode_contrast(contrast: Contrast) -> Plain:
    return {
        "name": contrast.name,
        "base": contrast.base,
        "numbered": contrast.numbered,
        "count": contrast.count,
        "matrix": contrast.matrix,
        "row_names": contrast.row_names,
        "column_names": contrast.column_names,
    }


def _decode_contrast(saved: Plain) -> Contrast:
    return Contrast(
        saved["name"],
        base=saved["base"],
        numbered=saved["numbered"],
        count=saved["count"],
        matrix=saved["matrix"],
        row_names=saved["row_names"],
        column_names=saved["column_names"],
    )


def _encode_smooth(smooth: Smooth) -> Plain:
    return {
        "penalties": smooth.penalties,
        "df": smooth.df,
        "random": smooth.random,
        "differences": smooth.differences,
    }


def _decode_smooth(saved: Plain) -> Smooth:
    return Smooth(saved["penalties"], saved["df"], saved["random"], saved["differences"])


def _encode_column(name: str, column_type: ColumnType) -> Plain:
    zone = column_type.zone and _zone_name(name, column_type.zone)
    return {"name": name, "kind": column_type.kind, "zone": zone, "ordered": column_type.ordered}


def _decode_column(saved: Plain) -> ColumnType:
    zone = saved["zone"]
    if zone is not None:
        zone = ZoneInfo(zone) if isinstance(zone, str) else timezone(timedelta(seconds=zone))
    return ColumnType(saved["kind"], zone, saved["ordered"])


def _zone_name(column: str, zone: tzinfo) -> str | float:
    """Return a fixed zone's offset in seconds, or its name in zoneinfo, pytz or dateutil."""
    if (offset := zone.utcoffset(None)) is not None:
        return offset.total_seconds()
    if found := re.fullmatch(r"(?:tzfile\('(?:.*zoneinfo/)?)?(\w[\w/+-]*)(?:'\))?", str(zone)):
        return found[1]
    raise DataError(
        f"the time zone of {column!r} has no name to save. Give it one, as in "
        '.dt.tz_convert("Europe/Berlin"), and fit again.'
    )
