"""Measure how often check() flags clean data, and how often it finds each planted problem.

Run ``python -m tools.check_rates``. It prints the tables in docs/diagnostics.md.
"""

import numpy as np
import pandas as pd

from tests.planted import CLEAN_FORMULAS, PROBLEMS, base, flagged

RUNS = {50: 2000, 200: 2000, 1000: 2000, 10_000: 1000, 100_000: 600}

if __name__ == "__main__":
    random, alarms, found = np.random.default_rng(0), {}, {}
    for n, runs in RUNS.items():
        clean = [
            [flagged(base(random, n), formula) for _ in range(runs)] for formula in CLEAN_FORMULAS
        ]
        alarms[f"{n:,}"] = {
            name: max(np.mean([name in flags for flags in each]) for each in clean)
            for name in PROBLEMS
        }
        found[f"{n:,}"] = {
            name: np.mean(
                [name in flagged((data := base(random, n)) | plant(data)) for _ in range(runs // 5)]
            )
            for name, plant in PROBLEMS.items()
        }
    for title, rates in (("False alarms (worst formula), %", alarms), ("Found, %", found)):
        print(f"{title}\n\n{(100 * pd.DataFrame(rates)).to_markdown(floatfmt='.1f')}\n")
