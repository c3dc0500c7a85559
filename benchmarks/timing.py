"""Time Python and R side by side, and print the ratios."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

RESULTS = Path(__file__).parents[1] / "build" / "benchmarks"
BUDGET = 0.5  # seconds of repeats for each figure
SETTLE = 0.15  # BLAS threads spin for a while after a call, and would slow the next contender


class Timing(NamedTuple):
    """The median time of a call, and what it returned."""

    seconds: float
    value: Any


def timed(call: Callable[[Any], Any], prepare: Callable[[], Any] = lambda: None) -> Timing:
    """Time `call` on fresh results of `prepare`, so that no cache serves it."""
    time.sleep(SETTLE)
    times, begun = [], time.perf_counter()
    while (
        (spent := time.perf_counter() - begun) < BUDGET
        or (len(times) < 4 and spent < 3 * BUDGET)
        or (len(times) < 2 and spent < 5)
    ):
        prepared = prepare()
        start = time.perf_counter()
        value = call(prepared)
        times.append(time.perf_counter() - start)
    return Timing(statistics.median(times[1:] or times), value)


def peak_megabytes(call: Callable[[], Any]) -> float:
    """Return the most memory that a call holds at once, beyond what was held before."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


class R:
    """One R process, which holds a copy of the data as `data`."""

    def __enter__(self) -> "R":
        command = ["Rscript", str(Path(__file__).with_name("server.R"))]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        return self

    def __exit__(self, *error: object) -> None:
        self.process.communicate()

    def load(self, data: pd.DataFrame) -> None:
        columns = {}
        with tempfile.NamedTemporaryFile() as file:
            for name, series in data.items():
                if series.dtype.kind in "fi":
                    columns[name] = {"kind": "number" if series.dtype.kind == "f" else "integer"}
                    values = series.to_numpy(float, na_value=np.nan)
                else:
                    factor = pd.Categorical(series)
                    kind = "factor" if series.dtype == "category" else "text"
                    columns[name] = {"kind": kind, "levels": list(map(str, factor.categories))}
                    values = np.where(factor.codes < 0, np.nan, factor.codes + 1.0)
                file.write(values.tobytes())
            file.flush()
            self.ask(path=file.name, rows=len(data), columns=columns)

    def timed(self, code: str) -> Timing:
        time.sleep(SETTLE)
        reply = self.ask(code=code, budget=BUDGET)
        return Timing(reply["seconds"], reply["value"])

    def ask(self, **request: Any) -> dict[str, Any]:
        print(json.dumps(request), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        if "error" in reply:
            raise RuntimeError(f"R: {reply['error']} in {request}")
        return reply


def check_agreement(
    name: str, ours: Any, theirs: Any, tolerance: float = 1e-6, least: float = 1e-9
) -> None:
    """Fail unless two sets of numbers agree. Peers order their coefficients differently."""
    a, b = (np.sort(np.asarray(values, dtype=float), axis=None) for values in (ours, theirs))
    np.testing.assert_allclose(a, b, rtol=tolerance, atol=least, err_msg=f"{name} disagrees")


def compared(case: str, ours: Timing, peers: dict[str, Timing]) -> dict[str, Any]:
    """Print and return one row of results, in milliseconds."""
    fastest = min(peers, key=lambda name: peers[name].seconds)
    ratio = peers[fastest].seconds / ours.seconds
    times = {name: 1000 * timing.seconds for name, timing in {"regress": ours, **peers}.items()}
    shown = "  ".join(f"{name} {ms:.4g}" for name, ms in times.items())
    print(f"{case:<38}{ratio:7.1f}x   {shown}", flush=True)
    return {"case": case, **times, "fastest peer": fastest, "ratio": ratio}


def chosen(case: str) -> bool:
    """Say whether the command line asks for a case. With no arguments, it asks for all."""
    return len(sys.argv) == 1 or any(word in case for word in sys.argv[1:])


def record(table: str, rows: list[dict[str, Any]], show: bool = False) -> None:
    """Keep the results of a whole run for report.py."""
    if show:
        print(pd.DataFrame(rows).round(1).to_string(index=False), flush=True)
    if len(sys.argv) == 1:
        RESULTS.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(rows).to_csv(RESULTS / f"{table}.csv", index=False)
