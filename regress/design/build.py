"""Build a design from training data, and replay it on new data."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from regress.data.dataset import Dataset
from regress.data.partitioned_dataset import PartitionedDataset, is_partitioned
from regress.data.readers import read_frame
from regress.design.dropped_rows import check_rows, dropped_notes, warn_of_lost_units
from regress.design.frame import model_frame
from regress.design.groups import groups_in, with_codes
from regress.design.hierarchy import enforce_hierarchy
from regress.design.learning import describe, learn_spec
from regress.design.partitioned_sample import PartitionedSample, learn_from_partitions
from regress.design.pruning import pruned
from regress.design.rows import bind
from regress.design.sample import InMemorySample, Sample, replay
from regress.design.slopes import with_slopes
from regress.design.spec import Request, Spec
from regress.formula.syntax import Node
from regress.labels import index_of
from regress.transforms.bindings import Bindings, Scope, bind_names, columns_in, columns_read
from regress.transforms.evaluate import Evaluator, Role

Data = Dataset | PartitionedDataset


class Design(NamedTuple):
    """How rows become columns, and the rows."""

    spec: Spec
    sample: Sample

    @property
    def dropped_notes(self) -> list[str]:
        """The sentences that count the rows that were dropped, for a printout."""
        return dropped_notes(self.spec, self.sample.tally)

    def matrix(self) -> pd.DataFrame:
        """Return the model matrix, with a row for each row used."""
        rows, layout = self.sample.rows("the model matrix"), self.spec.layout
        return pd.DataFrame(
            rows.matrix(layout).whole(), rows.index, index_of(layout.names), copy=False
        )

    def request_again(self) -> Request:
        """Return the request for a refit, less any subtracted column that a pickle left out."""
        request, data = self.spec.request, self.sample.data

        def present(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
            known = {*data.known, *data.attached}
            return tuple(n for n in nodes if known >= set(columns_in(n, self.spec.bindings)))

        terms, instruments = (
            each and replace(each, unused=present(each.unused))
            for each in (request.terms, request.instruments)
        )
        assert terms is not None
        return replace(request, terms=terms, instruments=instruments)


def as_data(data: object, lasting: bool = False) -> Data:
    """Read the user's data. A `lasting` dataset is one for a fit, which edits must not change."""
    if isinstance(data, Dataset | PartitionedDataset):
        return data
    if is_partitioned(data) and hasattr(data, "columns"):
        return PartitionedDataset(data)
    return read_frame(data, lasting)


def build(request: Request, data: Data, scope: Scope) -> Design:
    """Learn a spec from the training data, and return it with their rows."""
    bindings = bind_names(request.expressions, data.known, data.attached, scope)
    sample: Sample
    if isinstance(data, PartitionedDataset):
        spec, sample = learn_from_partitions(request, data, bindings)
    else:
        spec, sample = _learn_in_memory(request, data, bindings)
    if request.absorbed is not None:
        warn_of_lost_units(spec, sample.tally, data)
    return Design(enforce_hierarchy(spec, sample), sample)


def _learn_in_memory(request: Request, data: Dataset, bindings: Bindings) -> tuple[Spec, Sample]:
    data.protect([*bindings.columns, *request.kept_columns])
    evaluator = Evaluator(data, bindings, "whole")
    frame = model_frame(request, evaluator)
    check_rows(frame.tally, request)
    bindings, groups = bindings.adding(state=evaluator.learned), groups_in(request, frame)
    spec = learn_spec(request, bindings, describe(request, frame, evaluator, groups))
    frame = frame._replace(groups=[each.codes for each in groups]) if groups else frame
    sample = InMemorySample(bind(spec, request, frame, training=True))
    if request.absorbed and (left := pruned(spec, sample)):
        absorption, places = left
        codes = [new.take(old) for new, old in zip(places, frame.groups, strict=True)]
        frame = with_codes(frame, codes)  # other factors may lose levels with those rows
        spec = learn_spec(request, bindings, describe(request, frame, evaluator), absorption)
        sample = InMemorySample(bind(spec, request, frame, training=True))
    if spec.slope_columns:
        spec = with_slopes(spec, sample)
        sample = InMemorySample(bind(spec, request, frame, training=True))
    if len(request.framed) > len(request.needed):
        data.used = dict.fromkeys(_columns_that_matter(spec, sample))
    return spec, sample


def new_sample(
    spec: Spec, request: Request, data: Data, scope: Scope, role: Role = "new"
) -> Sample:
    """Evaluate data with a learned spec. Only `request.weights` can bring new names."""
    if request.weights is not None:
        new = bind_names([request.weights], data.known, data.attached, scope)
        spec = replace(spec, bindings=new.adding(**spec.bindings._asdict()))
    if isinstance(data, PartitionedDataset):
        spec.bindings.refuse_lags(request.expressions, "a pass over partitions")
        return PartitionedSample(spec, request, data, "new")
    return InMemorySample(replay(spec, request, Evaluator(data, spec.bindings, role)))


def _columns_that_matter(spec: Spec, sample: Sample) -> list[str]:
    """A column that the formula only subtracts, as in ". - id", matters only if it dropped rows."""
    request, missing = spec.request, sample.tally.missing.keys()
    dropping = [n for n in request.framed if missing & {n.label, *columns_in(n, spec.bindings)}]
    nodes = [*request.needed, request.subset, *request.extra_na_variables, *dropping]
    return [*columns_read(nodes, spec.bindings), *request.kept_columns]
