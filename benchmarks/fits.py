"""Time a fit, from a frame to its p-values, beside every peer.

Run ``python benchmarks/fits.py [CASE ...]`` with R on PATH.
"""

import statistics
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
from peers import PEERS, fit_ours, race
from timing import R, chosen, compared, record
from workloads import WORKLOADS, Workload

QUICKEST = ("R", "fixest", "hea")  # the other two are never the fastest at these shapes
BASE = Workload(300_000, 8, (6,))


def variations():
    """Yield other kinds of input, in shapes that the code was not tuned to."""
    data, formula, random = BASE.data(), BASE.formula, np.random.default_rng(1)
    yield "text column", formula, data.astype({"g0": str}), {}
    yield "5% missing", formula, data.assign(x1=data.x1.mask(random.random(len(data)) < 0.05)), {}
    yield "weights", formula, data.assign(w=random.uniform(1, 3, len(data))), {"weights": "w"}
    yield "poly", "y ~ poly(x0, 4) + x1 + g0", data, {}
    yield "splines", "y ~ ns(x0, df = 5) + bs(x1, df = 6) + g0", data, {"peers": ("R", "fixest")}
    whole = data.assign(**(100 * data.filter(like="x")).astype(int))
    yield "integer columns", formula, whole, {}
    yield "Arrow columns", formula, data, {"given": data.convert_dtypes(dtype_backend="pyarrow")}
    yield "polars", formula, data, {"given": pl.from_pandas(data)}
    for rows in (400, 50_000):
        unused = pd.DataFrame(random.normal(size=(rows, 500))).add_prefix("unused")
        yield f"500 unused columns, {rows:,} rows", formula, data[:rows].join(unused), {}
    years = data.assign(x0=200 + 10 * data.x0)
    yield (
        "ill-conditioned",
        f"{formula} + I(x0^2) + I(x0^3) + I(x0^4)",
        years,
        {"peers": ("R", "hea")},
    )
    data = Workload(60_000, 3, (300,)).data()
    nested = data.assign(g1=pd.Categorical(data.g0.str[:-1]))
    yield "nested factors", "y ~ x0 + x1 + g1 + g0", nested, {"peers": ("R", "fixest")}
    yield (
        "wide factor times numeric",
        "y ~ x0 * g0 + x1",
        data,
        {"peers": ("R", "fixest", "pyfixest")},
    )
    odd = Workload(3_000, 45, (4, 12))
    yield "3,000 rows by 60", odd.formula, odd.data(), {}
    narrow = Workload(5_000_000, 2)
    yield "5,000,000 rows by 3", narrow.formula, narrow.data(), {}


def absorbed(r):
    """fixest can absorb the factors, and so estimates five coefficients where regress does 524."""
    workload = WORKLOADS["levels"]
    data = workload.data()
    r.load(data)
    code = "coeftable(feols(y ~ x0 + x1 + x2 + x3 + x4 | g0 + g1, data, vcov = 'iid'))"
    return compared("levels, absorbed", fit_ours(workload.formula, data), {"fixest": r.timed(code)})


def in_new_processes(programs, runs=9):
    """Time the last line of each program in fresh interpreters, taking turns."""
    times = {name: [] for name in programs}
    for _ in range(runs):
        for name, (setup, code) in programs.items():
            start = "from time import perf_counter; t = perf_counter()"
            clocked = "\n".join([setup, start, code, "print(perf_counter() - t)"])
            output = subprocess.run(
                [sys.executable, "-c", clocked], capture_output=True, check=True
            )
            times[name].append(float(output.stdout.split()[-1]))
    return [{"case": name, "ms": 1000 * statistics.median(each)} for name, each in times.items()]


def start_up():
    data = "pandas.DataFrame(numpy.random.rand(400, 4), columns=list('yabc'))"
    setup = f"import numpy, pandas; d = {data}"
    return in_new_processes(
        {
            "import regress": ("", "import regress"),
            "import pandas, scipy.linalg, formulaic": (
                "",
                "import pandas, scipy.linalg, formulaic",
            ),
            "first fit: regress": (
                f"{setup}; import regress",
                "regress.lm('y ~ a*b + c', d).summary().coefficients",
            ),
            "first fit: hea": (
                f"{setup}; import hea.models, polars; d = polars.from_pandas(d)",
                "hea.models.lm('y ~ a*b + c', d).p_values",
            ),
            "first fit: statsmodels": (
                f"{setup}; import statsmodels.formula.api as s",
                "s.ols('y ~ a*b + c', d).fit().pvalues",
            ),
        }
    )


if __name__ == "__main__":
    with R() as r:
        rows = [
            race(name, r, w.formula, w.data(), PEERS)
            for name, w in WORKLOADS.items()
            if chosen(name)
        ]
        record("workloads", rows + ([absorbed(r)] if chosen("levels, absorbed") else []))
        record(
            "inputs",
            [
                race(name, r, f, data, **{"peers": QUICKEST} | options)
                for name, f, data, options in variations()
                if chosen(f"inputs: {name}")
            ],
        )
    if chosen("start-up"):
        record("start-up", start_up(), show=True)
