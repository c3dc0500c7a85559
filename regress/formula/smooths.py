"""The arguments of ``s()``, ``te()`` and ``ti()`` that are variables of their own."""

from regress.formula.syntax import Node

SMOOTHS = frozenset(
    prefix + name for prefix in ("", "mgcv::", "mgcv:::") for name in ("s", "te", "ti")
)


def is_smooth(node: Node) -> bool:
    """Say whether an expression is written as a smooth."""
    return node.text in SMOOTHS and node.kind == "call"


def is_random(smooth: Node) -> bool:
    """Say whether a smooth is a random effect, ``s(g, bs = "re")``."""
    basis = _named(smooth, "bs")
    return basis is not None and basis.key == '"re"'


def covariates_of(smooth: Node) -> list[Node]:
    """Return what a smooth is a function of."""
    return [arg for tag, arg in zip(smooth.tags, smooth.args, strict=True) if not tag]


def by_of(smooth: Node) -> Node | None:
    """Return the variable that multiplies a smooth, or that has a smooth for each level."""
    by = _named(smooth, "by")
    return None if by is None or by.kind == "keyword" else by


def smooth_multipliers(node: Node) -> list[Node]:
    """Return the variables whose columns multiply those of a smooth; none for any other node."""
    if not is_smooth(node):
        return []
    others = covariates_of(node)[1:] if is_random(node) else []
    return [each for each in (*others, by_of(node)) if each]


def smooth_label(smooth: Node) -> str:
    """Return mgcv's label, which leaves out the options: ``s(x,z)``."""
    return f"{smooth.function}({','.join(each.label for each in covariates_of(smooth))})"


def _named(call: Node, name: str) -> Node | None:
    return next((arg for tag, arg in zip(call.tags, call.args, strict=True) if tag == name), None)
