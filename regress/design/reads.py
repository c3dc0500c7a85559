"""The columns of the data that a model's terms read, and how each enters."""

from collections import Counter
from collections.abc import Mapping, Sequence

from regress.formula.syntax import Node
from regress.formula.terms import Terms, indicator_arguments
from regress.transforms.bindings import Bindings, columns_in

# These make a level of each distinct value, so that a number inside them is really a label.
_LABELLERS = frozenset({
    "C", "addNA", "as.character", "as.factor", "factor", "interaction", "lump", "ordered", "paste",
    "paste0", "relevel",
})  # fmt: skip


class Reads:
    """What some terms and their offsets read. `factors` has the keys of those that are factors."""

    by_key: Mapping[str, Sequence[str]]  # the columns of each variable and offset
    predictors: Sequence[str]  # all of those, in order
    labels: frozenset[str]  # those whose values are labels, or that the formula takes as such
    own_factors: Mapping[str, Sequence[str]]  # those that alone read their columns, with these

    def __init__(self, terms: Terms, bindings: Bindings, factors: frozenset[str]) -> None:
        self._bindings, self._factors = bindings, factors
        nodes = [*terms.variables.values(), *terms.offsets]
        self.by_key = {node.key: columns_in(node, bindings) for node in nodes}
        readers = Counter(name for names in self.by_key.values() for name in names)
        self.predictors = list(readers)
        factor_nodes = {key: node for key, node in terms.variables.items() if key in factors}
        self.labels = frozenset(
            name for name in readers if bindings.type_of(name).kind not in ("number", "date")
        ).union(*map(self.labelled, factor_nodes.values()))
        self.own_factors = {
            key: self.by_key[key]
            for key, node in factor_nodes.items()
            if all(readers[name] == 1 for name in self.by_key[key])
            and (len(self.by_key[key]) == 1 or node.function not in _LABELLERS)
        }

    @property
    def shared_labels(self) -> frozenset[str]:
        """The columns of labels for which no one factor stands."""
        return self.labels.difference(*self.own_factors.values())

    def labelled(self, node: Node) -> list[str]:
        """Return the columns whose distinct values make the levels of a factor."""
        if node.kind == "name":
            return columns_in(node, self._bindings)
        if node.function == "i" and "bin" not in node.tags:
            return self.labelled(indicator_arguments(node)[0] or node.args[0])
        if node.kind == "prefix" and node.key in self._factors and node.text == "+":  # g of i(f, g)
            return self.labelled(node.args[0])
        if node.function in _LABELLERS or node.function == "I" or node.kind == "group":
            return [name for arg in node.args for name in self.labelled(arg)]
        return []
