"""Tests, as R's ``htest`` and car print them."""

from collections.abc import Mapping, Sequence

from regress.numerals import format_number, format_p_values
from regress.tails import Significance


def figures_of(symbol: str, test: Significance) -> dict[str, str]:
    """Write the statistic, under its `symbol`, with its degrees of freedom and p-value."""
    df = {"df1": test.df[0], "df2": test.df[1]} if isinstance(test.df, tuple) else {"df": test.df}
    return {
        symbol: format_number(test.statistic, 5, "NaN"),
        **{name: str(value) for name, value in df.items()},
        "p-value": format_p_values([test.p_value], 4)[0],
    }


def htest_lines(title: str, formula: str, figures: Mapping[str, str]) -> list[str]:
    """Return the lines that every such test starts with."""
    shown = [f"{name} {'= ' * (text[0] != '<')}{text}" for name, text in figures.items()]
    return ["", f"\t{title}", "", f"data:  {formula}", ", ".join(shown)]


def equation_line(weights: list[float], target: float, names: Sequence[str]) -> str:
    """Write an equation with car's spacing."""
    pieces = []
    for weight, name in zip(weights, names, strict=True):
        if weight:
            size = "" if abs(weight) == 1 else f"{format_number(abs(weight))} "
            pieces.append(f"{'-' if weight < 0 else ' +'} {size}{name}")
    sign = "- " if target < 0 else ""
    return f"{' '.join(pieces).removeprefix(' + ')} = {sign}{format_number(abs(target))}"
