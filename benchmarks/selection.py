"""Time best subsets beside leaps, and stepwise selection beside R's step.

Run ``python benchmarks/selection.py [CASE ...]`` with R on PATH.
"""

from timing import R, check_agreement, chosen, compared, record, timed
from workloads import correlated

import regress as rg

SHAPES = [(1000, 40, seed) for seed in range(5)] + [
    (400, 15, 0),
    (1000, 30, 0),
    (10_000, 25, 0),
    (1_000_000, 20, 0),
]


def race(r, rows, predictors, seed):
    data = correlated(rows, predictors, seed)
    r.load(data)
    r.ask(setup="fit <- lm(y ~ ., data)")
    shape = f"{predictors} of {rows:,} rows, seed {seed}"
    if chosen(case := f"subsets, {shape}"):
        ours = timed(lambda _: rg.subsets("y ~ .", data).table.rss[1:])
        leaps = r.timed(
            f"summary(regsubsets(y ~ ., data, nvmax = {predictors}, really.big = TRUE))$rss"
        )
        check_agreement(case, ours.value, leaps.value, 1e-9)
        yield compared(case, ours, {"leaps": leaps})
    if chosen(case := f"step, {shape}") and rows < 100_000:
        ours = timed(lambda fit: rg.step(fit).coef, lambda: rg.lm("y ~ .", data))
        theirs = r.timed("coef(step(fit, trace = 0))")
        check_agreement(case, ours.value, theirs.value)
        yield compared(case, ours, {"R": theirs})


if __name__ == "__main__":
    with R() as r:
        record("selection", [row for shape in SHAPES for row in race(r, *shape)])
