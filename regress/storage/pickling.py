"""What a pickle keeps of a fit: its rows, but only in the columns that the model used."""

from dataclasses import replace

from regress.design.memory import columns_in, columns_read
from regress.design.sample import InMemory
from regress.fit import Fit


def for_pickle(fit: Fit) -> Fit:
    """Return the same fit without its caches, or any tie to the other columns of the data."""
    if not isinstance(fit.sample, InMemory):
        return replace(fit)
    rows, spec = fit.sample.held, fit.spec
    missing = rows.frame.tally.missing.keys()
    # A column that the formula only subtracts, as in ". - id", mattered only if it dropped rows.
    unused = tuple(
        node for node in spec.terms.unused if missing & {node.label, *columns_in(node, spec.memory)}
    )
    request = replace(spec.request, terms=replace(spec.terms, unused=unused))
    names = columns_read(request.expressions(), spec.memory)
    columns = {node.key: rows.frame.columns[node.key] for node in request.framed()}
    frame = rows.frame._replace(table=rows.frame.table.take(None, names), columns=columns)
    return replace(
        fit, spec=replace(spec, request=request), sample=InMemory(replace(rows, frame=frame))
    )
