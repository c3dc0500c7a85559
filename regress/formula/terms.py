"""A formula's terms in R's order, and new formulas made from old ones."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from regress.formula.algebra import Expansion, bits, is_operation
from regress.formula.smooths import is_smooth, smooth_label, smooth_multipliers
from regress.formula.syntax import Node, chain
from regress.frozen import FrozenDict

Term = tuple[str, ...]  # the keys of its variables, in the order of their first appearance


@dataclass(frozen=True, eq=False)
class Terms:
    """What a formula asks for."""

    response: Node | None
    right: str  # the right-hand side, with "." written out
    typed: str  # the formula to print in the call
    variables: Mapping[str, Node]  # those that stand in some term
    written: tuple[Term, ...]  # in the order written
    intercept: bool
    offsets: tuple[Node, ...]
    unused: tuple[Node, ...]  # named but subtracted: as in R, their missing values drop rows
    subtracted: tuple[Term, ...]
    bars: tuple[Node, ...] = ()  # the random terms, such as x | g

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """The terms in R's order: by degree, then as written."""
        return tuple(sorted(self.written, key=len))

    @property
    def text(self) -> str:
        """The formula with "." written out, as R's ``formula(fit)`` has it."""
        return _join(self.response, self.right)

    @property
    def repeats_response(self) -> bool:
        """Whether the response was written as a term too, and so was dropped."""
        own = [node.key for node in self.unused if self.response and node.key == self.response.key]
        return bool(own) and tuple(own) not in self.subtracted

    def label(self, term: Iterable[str]) -> str:
        """Return a term's label, such as ``TV:radio``."""
        return ":".join([self.variables[key].label for key in term])

    def node(self, term: Iterable[str], operator: str = ":") -> Node:
        """Return the syntax of a term."""
        return chain(operator, [enclosed(self.variables[key]) for key in term])

    @property
    def as_sum(self) -> Node:
        """The right-hand side as a plain sum, which is what "." means in an update."""
        return self._right([self.node(term) for term in self.terms], ())

    def rewritten(self, added: Sequence[Node], removed: Sequence[Node] = ()) -> "Terms":
        """Return a formula with the same response, intercept, offsets and random terms."""
        return expand(self.response, self._right(added, removed), bool(self.bars))

    def in_typed_order(self, tree: Node) -> "Terms":
        """Return the plain sum in which each ``a:b`` of `tree` keeps its order, unlike in R."""
        typed = [tuple(arg.key for arg in node.args) for node in tree.walk() if node.is_chain(":")]
        orders = {frozenset(term): term for term in reversed(typed) if len({*term}) == len(term)}
        written = tuple(orders.get(frozenset(term), term) for term in self.written)
        return replace(self.rewritten([*map(self.node, written)]), written=written)

    def restricted(self, terms: Iterable[Term]) -> "Terms":
        """Return the plain sum of some terms, as R's ``update`` writes a formula."""
        return self.rewritten([self.node(term) for term in sorted(terms, key=len)])

    def _right(self, added: Sequence[Node], removed: Sequence[Node]) -> Node:
        operands = [*added, *map(enclosed, self.bars), *self.offsets] or [Node("number", "1")]
        removed = [*removed] if self.intercept else [*removed, Node("number", "1")]
        signs = ("+",) * (len(operands) - 1) + ("-",) * len(removed)
        return Node("chain", args=(*operands, *removed), tags=signs) if signs else operands[0]


def sides(tree: Node) -> tuple[Node | None, Node]:
    """Split a formula at its ``~``. The left side may be absent."""
    if tree.is_chain("~"):
        if len(tree.args) > 2:
            typed = json.dumps(tree.label, ensure_ascii=False)
            cure = f" For instruments, use rg.ivreg({typed}, data)."
            raise tree.error(f"a formula can have only one '~'.{cure * tree.args[1].is_chain('|')}")
        return tree.args[0], tree.args[1]
    if tree.kind == "prefix" and tree.text == "~":
        return None, tree.args[0]
    return None, tree


def expand_over(
    response: Node | None, right: Node, columns: Sequence[str], mixed: bool = False
) -> Terms:
    """Expand two sides, in which "." stands for the columns that the response does not use.

    >>> from regress.formula.parser import parse
    >>> terms = expand_over(*sides(parse("y ~ .^2 - a:c")), ["y", "a", "b", "c"])
    >>> [terms.label(term) for term in terms.terms]
    ['a', 'b', 'c', 'a:b', 'b:c']
    """
    terms = expand(response, without_dot(response, right, columns), mixed)
    return replace(terms, typed=_join(response, right.label))


def without_dot(response: Node | None, right: Node, columns: Sequence[str]) -> Node:
    """Write out "." as the columns that the response does not use."""
    if all(node.kind != "dot" for node in right.walk()):
        return right
    taken = {node.text for node in response.walk() if node.kind == "name"} if response else ()
    groups = [node.args[-1] for node in _summands(right) if node.is_chain("|", "||")]
    taken = {*taken, *(part.text for node in groups for part in node.walk())}
    others = [Node("name", name) for name in columns if name not in taken]
    return substitute_dot(right, chain("+", others or [Node("number", "1")]))


def expand(response: Node | None, right: Node, mixed: bool = False) -> Terms:
    """Expand two sides that hold no ".". Only a `mixed` model may have random terms."""
    expansion = Expansion(right)
    nodes = expansion.variables
    for i, node in enumerate(nodes):
        if response is not None and node.key == response.key:
            expansion.terms.pop(1 << i, None)  # as in R, the response cannot explain itself
    offsets = {i for i, node in enumerate(nodes) if node.kind == "call" and node.text == "offset"}
    bars = {i for i, node in enumerate(nodes) if node.is_chain("|", "||")}
    for i, node in enumerate(nodes):
        if node.function == "Error" or (i in bars and not mixed):
            raise node.error(_mixed_hint(response, right, node))
    written, apart = [list(bits(term)) for term in expansion.terms], offsets | bars
    for term in written:
        if len(term) > 1 and (inside := apart.intersection(term)):
            kind = "an offset" if min(inside) in offsets else "a random term"
            raise nodes[min(inside)].error(f"{kind} cannot be part of an interaction.")
    used = {i for term in written for i in term}
    keys = [node.key for node in nodes]
    variables = {keys[i]: nodes[i] for i in sorted(used - apart)}
    variables |= {by.key: by for node in variables.values() if (by := multiplier_of(node))}
    variables |= {by.key: by for node in variables.values() for by in smooth_multipliers(node)}
    return Terms(
        response=response,
        right=right.label,
        typed=_join(response, right.label),
        variables=FrozenDict(variables),
        written=tuple(tuple(keys[i] for i in term) for term in written if term[0] not in apart),
        intercept=expansion.intercept,
        offsets=tuple(nodes[i] for i in sorted(used & offsets)),
        unused=tuple(node for i, node in enumerate(nodes) if i not in used and i not in bars),
        subtracted=tuple(tuple(keys[i] for i in bits(term)) for term in expansion.subtracted),
        bars=tuple(nodes[i] for i in sorted(used & bars)),
    )


def _summands(right: Node) -> list[Node]:
    """Return the variables and the random terms of a right-hand side."""
    return (
        [leaf for arg in right.args for leaf in _summands(arg)] if is_operation(right) else [right]
    )


def _mixed_hint(response: Node | None, right: Node, node: Node) -> str:
    """Write the formula of lme4, in which the strata of aov are random intercepts."""
    if any(map(is_smooth, _summands(right))) and node.args:
        return f'beside smooths, a random effect is written s({node.args[-1].label}, bs = "re").'
    text = _join(response, right.label)
    for strata in _summands(right):
        if strata.function == "Error" and strata.args:
            text = text.replace(strata.label, f"(1 | {strata.args[0].label})")
    given = f"{json.dumps(text, ensure_ascii=False)}, data"
    call = "random effects need a mixed model: " + (
        f'rg.glmer({given}, family="binomial").'
        if response and response.function == "cbind"
        else f"rg.lmer({given}). For counts or a binary response, use rg.glmer with a family."
    )
    if node.function:
        return call
    return (
        f"{call} For fixed effects, write y ~ x | {node.args[-1].label} without brackets. "
        f'For "or", write I({node.label}).'
    )


def indicator_arguments(call: Node) -> tuple[Node | None, Node | None]:
    """Return the factor of ``i(f, x)``, and its number or second factor."""
    factor, number = _leading_arguments(call, "f", "var")
    return factor, number


def cohort_arguments(call: Node) -> list[Node]:
    """Return the cohort and the time of ``sunab(cohort, period)``."""
    return [each or call for each in _leading_arguments(call, "cohort", "period")]


def indicator_label(call: Node) -> str:
    """Return what the names of the dummies of ``i()`` or ``sunab()`` start with."""
    named = cohort_arguments(call)[1] if call.function == "sunab" else indicator_arguments(call)[0]
    return (named or call).label


def _leading_arguments(call: Node, *names: str) -> list[Node | None]:
    given = list(zip(call.tags, call.args, strict=True))
    unnamed = (arg for tag, arg in given if not tag)
    return [
        next((arg for tag, arg in given if tag and name.startswith(tag)), None)
        or next(unnamed, None)
        for name in names
    ]


def multiplier_of(variable: Node) -> Node | None:
    """Return the x of ``i(f, x)``: a variable of its own, and a number unless it is a factor."""
    number = indicator_arguments(variable)[1] if variable.function == "i" else None
    return number and Node("prefix", "+", (enclosed(number),)).relabelled(number.label)


def update_terms(old: Terms, left: Node | None, right: Node) -> Terms:
    """Apply the sides of a formula such as ``. ~ . - age``, in which "." is that side of `old`."""
    if left is not None and old.response is not None:
        left = substitute_dot(left, old.response, everywhere=True)
    new = expand(left or old.response, substitute_dot(right, old.as_sum), bool(old.bars))
    smooths = {smooth_label(node): node for node in new.variables.values() if is_smooth(node)}
    for node in new.unused:  # printouts leave out a smooth's options, and so users do
        kept = is_smooth(node) and node.key not in old.variables and smooths.get(smooth_label(node))
        if kept and kept.key in old.variables:
            raise node.error(
                f"the model has no {node.label}. Subtract it as written: {kept.label}."
            )
    return replace(new.restricted(new.terms), subtracted=new.subtracted)


def substitute_dot(tree: Node, meaning: Node, everywhere: bool = False) -> Node:
    """Write out each "." among the terms of `tree`, or inside its calls too."""
    if tree.kind == "dot":
        return meaning
    if not (everywhere or is_operation(tree)):
        return tree
    compound = meaning.kind in ("chain", "prefix")
    if tree.is_chain("^", "**") and tree.args[0].kind == "dot" and not (compound or everywhere):
        return meaning  # a lone term has nothing to be crossed with
    plain_sum = set(tree.tags) == {"+"} and "-" not in meaning.tags
    needs_brackets = compound and tree.kind in ("chain", "prefix") and not plain_sum
    inner = Node("group", args=(meaning,)) if needs_brackets else meaning
    args = [
        inner if arg.kind == "dot" else substitute_dot(arg, meaning, everywhere)
        for arg in tree.args
    ]
    return Node(tree.kind, tree.text, tuple(args), tree.tags, tree.span)


def enclosed(variable: Node) -> Node:
    """Bracket a bare comparison such as ``x > 5``, which would swallow its neighbours."""
    return Node("group", args=(variable,)) if variable.kind in ("chain", "prefix") else variable


def _join(response: Node | None, right: str) -> str:
    return f"{response.label} ~ {right}" if response else f"~{right}"
