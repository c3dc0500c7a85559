"""Run a task on every partition of a Dask frame, and merge the results in a tree."""

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar

import pandas as pd

from regress.progress import Advance, progress

T = TypeVar("T")

_FAN_IN = 8


def fold_partitions(frame: Any, task: Callable[[pd.DataFrame], T], merge: Callable[[T, T], T]) -> T:
    """Make one pass over a Dask frame, on whichever scheduler is current."""
    # Dask is optional, but whoever has a Dask frame has it.
    from dask.base import get_scheduler
    from dask.callbacks import Callback
    from dask.delayed import delayed

    shared = delayed(task, traverse=False, pure=False)  # stored once, not in every task
    leaves = [delayed(_apply, pure=False)(shared, part) for part in frame.to_delayed()]
    # Bag.fold would double the graph, or else fuse away the leaves by which progress is counted.
    level = leaves
    while len(level) > 1:
        groups = (level[i : i + _FAN_IN] for i in range(0, len(level), _FAN_IN))
        level = [delayed(reduce, pure=False)(merge, group) for group in groups]
    client = getattr(get_scheduler(), "__self__", None)
    with progress("partitions", len(leaves)) as advance:
        if client is not None and hasattr(client, "cancel"):
            return _on_cluster(client, level[0], [delayed(id)(leaf) for leaf in leaves], advance)
        keys = {leaf.key for leaf in leaves}
        with Callback(posttask=lambda key, *_: advance(key in keys)):
            return level[0].compute()


def _apply(task: Callable[[pd.DataFrame], T], part: pd.DataFrame) -> T:
    return task(part)


def _on_cluster(client: Any, root: Any, markers: list[Any], advance: Advance) -> Any:
    """Wait on a small marker for each partition, so that the results themselves are not kept."""
    from distributed import as_completed

    futures = client.compute([root, *markers])
    try:
        for future in as_completed(futures[1:], loop=client.loop):
            if future.status == "error":
                future.result()
            advance(1)
        return futures[0].result()
    finally:
        client.cancel(futures)
