"""Build a design from training data, and replay it on new data."""

from dataclasses import replace

from regress.design.evaluate import Evaluator
from regress.design.frame import model_frame
from regress.design.memory import Memory, Scope, capture
from regress.design.partitions import Partitioned, Partitions, is_partitioned, learn_from_partitions
from regress.design.readers import as_table
from regress.design.rows import bind
from regress.design.sample import InMemory, Sample, replay
from regress.design.spec import Request, Spec
from regress.design.survey import learn_spec, refuse_no_rows, survey
from regress.design.table import Table

Data = Table | Partitions


def as_data(data: object) -> Data:
    """Take a snapshot of the user's data."""
    if isinstance(data, Table | Partitions):
        return data
    return Partitions(data) if is_partitioned(data) and hasattr(data, "columns") else as_table(data)


def build(request: Request, data: Data, scope: Scope) -> tuple[Spec, Sample]:
    """Learn a spec from the training data, and return it with their rows."""
    memory = capture(request.expressions(), data.names, data.attached, scope)
    if isinstance(data, Partitions):
        return learn_from_partitions(request, data, memory)
    frame = model_frame(request, Evaluator(data, memory, "whole"))
    refuse_no_rows(frame.tally)
    spec = learn_spec(request, memory, survey(request, frame, memory))
    return spec, InMemory(bind(spec, spec.request, frame))


def new_sample(spec: Spec, request: Request, data: Data, scope: Scope) -> Sample:
    """Evaluate new data with a learned spec. Only `request.weights` can bring new names."""
    if request.weights is not None:
        old, new = spec.memory, capture([request.weights], data.names, data.attached, scope)
        memory = Memory(
            new.columns | old.columns,
            new.constants | old.constants,
            new.functions | old.functions,
            dict(old.state),
        )
        spec = replace(spec, memory=memory)
    if isinstance(data, Partitions):
        return Partitioned(spec, request, data, "new")
    return InMemory(replay(spec, request, Evaluator(data, spec.memory, "new")))
