"""Share the rows of a large job among threads.

BLAS splits a narrow product poorly, and only that step. Giving each thread its own rows, with BLAS
held to one thread meanwhile, runs the copying in parallel too and keeps each block in one cache.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

S = TypeVar("S")
T = TypeVar("T")

FEWEST_ROWS = 40_000  # for each thread
_ROWS_PER_COLUMN = 1000  # a wider matrix is better left to BLAS
_FEWEST_CELLS = 1_000_000
_MOST_THREADS = 8  # beyond this, memory is the limit

_turn = Lock()  # the BLAS limit is global, so only one job at a time may set it


def over_rows(n: int, width: int, task: Callable[[slice], T]) -> list[T]:
    """Run `task` on consecutive ranges of n rows, on as many threads as BLAS is allowed."""
    return _shared(n, n // max(FEWEST_ROWS, _ROWS_PER_COLUMN * width), task)


def over_columns(n: int, task: Callable[[S], T], columns: Sequence[S]) -> list[T]:
    """Run a light `task` on each of some columns of n rows."""
    most = min(len(columns), n * len(columns) // _FEWEST_CELLS)
    parts = _shared(len(columns), most, lambda at: list(map(task, columns[at])))
    return [result for part in parts for result in part]


def _shared(n: int, most: int, task: Callable[[slice], T]) -> list[T]:
    if most < 2 or not _turn.acquire(blocking=False):
        return [task(slice(0, n))]
    try:
        allowed = min((library.num_threads for library in _blas().lib_controllers), default=1)
        count, errors = min(allowed, most, _MOST_THREADS), np.geterr()

        def run(i: int) -> T:
            with np.errstate(**errors):
                return task(slice(n * i // count, n * (i + 1) // count))

        with _blas().limit(limits=1), ThreadPoolExecutor(count) as pool:
            others = pool.map(run, range(1, count))
            return [run(0), *others]
    finally:
        _turn.release()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
