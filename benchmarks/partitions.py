"""Time a fit from Parquet on two workers of 1 GB, beside Dask just reading and summing the columns.

Run ``python benchmarks/partitions.py``. It writes 8 GB to a temporary folder.
"""

import statistics
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
from distributed import Client, LocalCluster
from timing import record
from workloads import Workload

import regress as rg

FILE = Workload(1_000_000, 9)


def write(folder, number):
    data = FILE.data(seed=number)
    data["y"] = (
        data.x0 - 2 * data.x1 + np.random.default_rng(10_000 + number).normal(size=len(data))
    )
    path = str(Path(folder, f"{number:03}.parquet"))
    data.to_parquet(path, compression=None, use_dictionary=False)
    return path


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def race(paths):
    def fit():
        table = rg.lm(FILE.formula, dd.read_parquet(paths)).summary().coefficients
        assert abs(table.loc["x1", "Estimate"] + 2) < 5 * table.loc["x1", "Std. Error"]

    def read():
        dd.read_parquet(paths).sum().compute()

    fits, reads = map(
        statistics.median, zip(*((seconds(fit), seconds(read)) for _ in range(3)), strict=True)
    )
    rows = len(paths) * FILE.rows
    return {
        "case": f"{rows:,} rows",
        "fit s": fits,
        "read and sum s": reads,
        "ratio": fits / reads,
        "ns a row": 1e9 * fits / rows,
    }


if __name__ == "__main__":
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB", "host": "127.0.0.1"}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(**options) as cluster,
        Client(cluster),
    ):
        paths = [write(folder, number) for number in range(100)]
        record("partitions", [race(paths[:count]) for count in (10, 30, 100)], show=True)
