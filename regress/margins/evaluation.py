"""Evaluate a model's variables on columns that are made up, or changed, rather than observed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from regress.data.column import Column
from regress.data.dataset import Dataset
from regress.design.rows import Rows
from regress.design.sample import replay
from regress.design.spec import Request, Spec
from regress.formula.syntax import Node
from regress.frozen import FrozenDict
from regress.transforms.bindings import Bindings
from regress.transforms.evaluate import Evaluator


def variable_on(node: Node, bindings: Bindings, columns: Mapping[str, Column], n: int) -> Column:
    """Return the value of an expression in n rows."""
    return _evaluator(bindings, columns, n).variable(node)


def rows_on(
    spec: Spec, nodes: Sequence[Node], columns: Mapping[str, Column], n: int, unseen: str = "error"
) -> Rows:
    """Return the rows that have a value for each of some variables and offsets."""
    offsets = tuple(node for node in spec.terms.offsets if node in nodes)
    variables = FrozenDict({node.key: node for node in nodes if node not in offsets})
    terms = replace(spec.terms, response=None, unused=(), variables=variables, offsets=offsets)
    request = Request(terms, unseen=unseen)
    return replay(spec, request, _evaluator(spec.bindings, columns, n), quiet=True)


def _evaluator(bindings: Bindings, columns: Mapping[str, Column], n: int) -> Evaluator:
    return Evaluator(Dataset.of(columns, pd.RangeIndex(n)), bindings, "new")
