"""Keep empty text from passing for a level, or for a "no", unless the formula provides for it."""

from typing import Any

from regress.data.levels import refuse_blank
from regress.design.frame import Frame
from regress.design.spec import Request
from regress.errors import DataError
from regress.formula.syntax import Node, quote_name
from regress.transforms.bindings import Bindings, columns_in
from regress.transforms.evaluate import BLANK_IS_MISSING


def refuse_blanks(request: Request, frame: Frame, bindings: Bindings) -> None:
    """Refuse empty text in the rows of a fit: in a variable, or in a column that it reads."""
    for node in request.needed:
        try:
            if node.args and not _calls_own(node, bindings):
                for name in columns_in(node, bindings):
                    if (source := frame.data.column(name)).is_coded:
                        refuse_blank(name, source.take(frame.kept), _quoted_blanks(node))
            if (column := frame.columns[node.key]).is_coded:
                refuse_blank(node.label, column, _quoted_blanks(node))
        except DataError as error:
            raise node.error(str(error), DataError) from None


def blank_state(
    request: Request, bindings: Bindings, texts: list[str]
) -> dict[tuple[str, str], Any]:
    """Mark those columns of `texts` whose empty text is to be missing in new data."""
    provided_for = {
        name
        for node in request.needed
        if node.args and (_quoted_blanks(node) or _calls_own(node, bindings))
        for name in columns_in(node, bindings)
    }
    return {
        (BLANK_IS_MISSING, quote_name(name)): True for name in texts if name not in provided_for
    }


def _calls_own(node: Node, bindings: Bindings) -> bool:
    return any(part.function in bindings.functions for part in node.walk())


def _quoted_blanks(node: Node) -> set[str]:
    """Return the empty texts that an expression names, as ``ifelse(g == "", "none", g)`` does."""
    if not node.args:
        return {node.text} if node.kind == "string" and not node.text.strip() else set()
    separates = node.function in ("paste", "paste0", "interaction")
    args = [arg for arg in node.args if not (separates and arg.kind == "string")]
    return set().union(*map(_quoted_blanks, args))
