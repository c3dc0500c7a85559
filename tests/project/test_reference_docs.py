"""Each public callable has a full numpydoc entry, and real types."""

import inspect
import re
from pathlib import Path
from typing import Any

import pytest

import regress as rg

EXPORTED = {name: getattr(rg, name) for name in rg.__all__}
CALLABLES = {
    each.__qualname__: each
    for owner in (rg, rg.plots, rg.datasets, *filter(inspect.isclass, EXPORTED.values()))
    for name, each in inspect.getmembers(owner, inspect.isfunction)
    if name in getattr(owner, "__all__", [name]) and name[0] != "_"
    if each.__module__.startswith("regress") and not each.__module__.startswith("regress.inference")
}


@pytest.mark.parametrize("name", CALLABLES)
def test_an_entry_is_whole(name):
    text, signature = inspect.getdoc(CALLABLES[name]), inspect.signature(CALLABLES[name])
    assert all(part in text for part in ("In R", "Returns\n---", "See Also\n---"))
    described = set(
        re.findall(
            r"\w+", " ".join(re.findall(r"^[*\w, ]+$", text.partition("Returns\n")[0], re.M))
        )
    )
    assert set(signature.parameters) - {"self"} <= described
    assert Any not in [
        signature.return_annotation,
        *(p.annotation for p in signature.parameters.values()),
    ]


def test_the_reference_lists_everything_that_is_exported():
    page = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")
    assert [name for name in EXPORTED if f"::: regress.{name}" not in page] == []
