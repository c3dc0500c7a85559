"""Write the last results into docs/performance.md, and draw its chart.

Run ``python benchmarks/report.py`` after the other benchmarks.
"""

import re
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from tabulate import tabulate
from timing import RESULTS

DOCS = Path(__file__).parents[1] / "docs"
CHARTED = {  # their first cases
    "workloads": 6, "generalized": 4, "absorbed": 5, "mixed": 7, "curves": 5, "categorical": 3,
    "penalized": 5,
}  # fmt: skip


def figure(value):
    """Show three significant digits, or the whole number."""
    if isinstance(value, str):
        return value
    return "" if pd.isna(value) else f"{value:,.0f}" if value >= 99.5 else f"{value:.3g}"


def times(ratio):
    """Show a ratio, in bold if it is under the goal."""
    return f"{figure(round(ratio, 1))}×" if ratio >= 2 else f"**{ratio:.2f}×**"


def by_size(calls):
    """Put each call on one line, with a cell for each size."""
    cells = {}
    for row in calls.to_dict("records"):
        call, size = row["case"].split(" @ ")
        cell = f"{figure(row['regress'])} ms, {times(row['ratio'])} {row['fastest peer']}"
        if pd.notna(together := row.get("with the fit")):
            cell += f" ({times(together)})"
        cells.setdefault(call, {"call": call})[f"{size} rows"] = cell
    return pd.DataFrame(cells.values())


def markdown(name):
    table = pd.read_csv(RESULTS / f"{name}.csv")
    if " @ " in table.case[0]:
        table = by_size(table).fillna("")
    elif "fastest peer" in table:
        table = table.drop(columns="fastest peer")
        table["ratio"] = table.pop("ratio").map(times)
    return tabulate(table.map(figure), "keys", "github", showindex=False, disable_numparse=True)


def chart():
    tables = {name: pd.read_csv(RESULTS / f"{name}.csv") for name in CHARTED}
    tables["workloads"]["case"] = "lm, " + tables["workloads"].case
    table = pd.concat(tables[name][:count] for name, count in CHARTED.items())[::-1]
    canvas = Figure(figsize=(7, 8.5), layout="constrained")
    ax = canvas.subplots()
    bars = ax.barh(table.case, table.ratio - 1, left=1)
    labels = [f"{figure(r)}× {p}" for r, p in zip(table.ratio, table["fastest peer"], strict=True)]
    ax.bar_label(bars, labels, padding=3)
    limits = 1 if table.ratio.min() > 1 else table.ratio.min() / 9, 5 * table.ratio.max()
    ax.set(xscale="log", xlim=limits, xlabel="Times the fastest peer's speed")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.spines[["top", "right"]].set_visible(False)
    canvas.savefig(DOCS / "images" / "speed.png", dpi=100)


if __name__ == "__main__":
    page = DOCS / "performance.md"
    text = re.sub(
        r"<!-- (\S+) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n\n{markdown(found[1])}\n\n<!-- end -->",
        page.read_text("utf-8"),
        flags=re.S,
    )
    page.write_text(text, "utf-8")
    chart()
