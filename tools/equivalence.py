"""Fit small awkward models under two descriptions that must agree, and compare every call.

Run ``python -m tools.equivalence COUNT [SEED]``. It exits 1 on any disagreement. The models have
consecutive seeds, so a count of 1 repeats any of them, and `draw` gives its data.
"""

import sys
from collections import Counter

from tests.across.equivalence import FAULT, draw, heading, outcomes


def run(count, start=0):
    verdicts = Counter()
    for seed in range(start, start + count):
        found = outcomes(draw(seed), seed)
        verdicts.update(each.verdict for each in found)
        if faults := [f"  {each.call}: {each.detail}" for each in found if each.verdict == FAULT]:
            print(heading(seed), *faults, sep="\n", flush=True)
    print(f"{count:,} pairs of models: {dict(verdicts)}")
    return int(FAULT in verdicts)


if __name__ == "__main__":
    sys.exit(run(*map(int, sys.argv[1:])))
