"""Put paired questions to R and to regress, and compare the answers."""

import difflib
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

DROPPED = re.compile(r"^([\d,]+) rows? dropped for missing values", re.MULTILINE)


class Case(NamedTuple):
    """Code that runs with a frame called `data`: Python's on the left, R's on the right."""

    data: str
    setup: tuple[str, str]
    questions: dict[str, str]


def ask_r(cases, frames):
    """Return R's answers to each case, keyed by the Python side of each question."""
    request = {
        "frames": {
            name: {key: _for_r(series) for key, series in frame.items()}
            for name, frame in frames.items()
        },
        "cases": [
            {"data": case.data, "setup": case.setup[1], "questions": case.questions}
            for case in cases
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "in.json"), Path(folder, "out.json")
        asked.write_text(json.dumps(request))
        subprocess.run(
            ["Rscript", Path(__file__).with_name("answer.R"), asked, answered], check=True
        )
        return json.loads(answered.read_text(encoding="utf-8"))


def difference(ours, theirs, tolerance=1e-7):
    """Describe how an answer differs from R's; return an empty string if it does not."""
    if "text" in theirs:
        lines = without_call(theirs["text"]), without_call(str(ours).split("\n"))
        return "\n".join(difflib.unified_diff(*lines, "R", "regress", n=0, lineterm=""))
    if "labels" in theirs:
        return "" if list(ours) == theirs["labels"] else f"{list(ours)} != {theirs['labels']}"
    for axis in ("index", "columns"):
        labels = getattr(ours, axis, None)
        named = isinstance(labels, pd.Index) and labels.dtype.kind not in "iu"
        if named and theirs.get(axis) and list(labels) != theirs[axis]:
            return f"{axis} {list(labels)} != {theirs[axis]}"
    actual = np.asarray(ours, dtype=float)
    expected = numbers(theirs)
    if actual.size != expected.size:
        return f"{actual.size} values != {expected.size}"
    expected = expected.reshape(actual.shape)
    scale = np.abs(np.where(np.isfinite(expected), expected, 0)).max(axis=0, initial=0)
    with np.errstate(invalid="ignore"):
        close = np.abs(actual - expected) <= tolerance * (np.abs(expected) + 1e-3 * scale)
    wrong = ~np.where(
        np.isfinite(expected), close, (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    )
    return (
        f"{actual[wrong][0]!r} != {expected[wrong][0]!r} at {np.argwhere(wrong)[0]}"
        if wrong.any()
        else ""
    )


def numbers(answer):
    return np.array([np.nan if value == "NA" else float(value) for value in answer["values"]])


def without_call(lines):
    """Return a printout without its call, or the count of dropped rows that R does not print."""
    lines = [line.rstrip() for line in lines if not DROPPED.match(line)]
    if (start := next((i for i, line in enumerate(lines) if line.startswith("Call:")), -1)) >= 0:
        del lines[start : lines.index("", start)]
    return "\n".join(lines).strip("\n").split("\n")


def _for_r(series):
    kind = {"f": "double", "i": "integer", "b": "logical"}.get(series.dtype.kind, "text")
    values = [
        None if pd.isna(v) else float(v).hex() if kind == "double" else str(v) for v in series
    ]
    if series.dtype == "category":
        kind = "ordered" if series.cat.ordered else "factor"
        return {
            "kind": kind,
            "values": values,
            "levels": [str(level) for level in series.cat.categories],
        }
    return {"kind": kind, "values": values}
