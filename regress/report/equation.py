"""The fitted equation as text or LaTeX, whole or for each group."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from regress.design.request import find_variable
from regress.errors import RegressError, warn
from regress.estimators.fit import Fit
from regress.numerals import format_number
from regress.options import whole_number
from regress.report.describe import response_name

_MOST_LINES = 1000
_MATH = {
    **{character: f"\\{character}" for character in "&%$#_{} "},
    **{character: f"{{{character}}}" for character in "<>|+-*=:,"},
    "\\": r"\backslash{}", "^": r"{\wedge}", "~": r"{\sim}", "`": r"{\grave{}}", "'": r"{\prime}",
}  # fmt: skip

_Line = tuple[str, dict[tuple[str, ...], float]]  # a group, and the coefficient of each product


class Text(str):
    """An equation as text. It shows without quotes."""

    __repr__ = str.__str__


class Latex(Text):
    """An equation as LaTeX for math mode. A notebook typesets it."""

    def _repr_latex_(self) -> str:
        return f"$${self}$$"


def equation(fit: Fit, by: str | Sequence[str] | None, latex: bool, digits: int) -> Text:
    """Return the equation, with a line for each combination of the levels of the factors `by`."""
    if fit.link.classes:
        raise RegressError("equation() does not apply here: the response is a class. See tidy().")
    if not len(fit.coefficients):
        fit.need("errors", "equation()")
    digits, variables = whole_number("digits", digits, 1, 17), fit.spec.terms.variables
    factors = {key: node for key, node in variables.items() if key in fit.spec.factors}
    names = by if isinstance(by, list | tuple) else [] if by is None else [by]
    keys = list(dict.fromkeys(find_variable(factors, name, "by (a factor)") for name in names))
    sizes = [len(fit.spec.variables[key].levels) for key in keys]
    if math.prod(sizes) > _MOST_LINES:
        raise RegressError(f"an equation can have at most {_MOST_LINES:,} groups.")
    if keys and np.isinf(fit.coefficients).any():
        raise RegressError(
            "with infinite coefficients, the groups have no lines. Use means() or slopes()."
        )
    if keys and fit.aliased.any():
        warn("aliased coefficients are taken as zero, so some groups' lines may not be estimable.")
    lines = [
        _line(fit, dict(zip(keys, levels, strict=True))) for levels in product(*map(range, sizes))
    ]
    if not latex:
        return Text("\n".join(_as_text(fit, line, digits) for line in lines))
    written = [_as_latex(fit, line, digits) for line in lines]
    return Latex(
        "\\begin{aligned}\n" + " \\\\\n".join(written) + "\n\\end{aligned}" if keys else written[0]
    )


def _line(fit: Fit, levels: dict[str, int]) -> _Line:
    """Put the chosen levels' codes into each column, and gather like products."""
    coefficients = np.where(fit.aliased, 0, fit.coefficients).tolist()
    sums: dict[tuple[str, ...], float] = {(): coefficients[0]} if fit.layout.intercept else {}
    for term in (each for each in fit.layout.terms if not each.smooth):
        choices: list[list[tuple[tuple[str, ...], float]]] = []
        for part in term.parts:
            if part.key in levels and part.coding:
                codes = part.coding.columns(np.array([levels[part.key]]))[:, 0]
                choices.append([((), float(code)) for code in codes])
            else:
                choices.append([((name,), 1.0) for name in part.names])
        own_coefficients = coefficients[term.start : term.stop]
        for coefficient, chosen in zip(own_coefficients, product(*choices[::-1]), strict=True):
            if share := coefficient * math.prod(code for _, code in chosen):
                names = tuple(name for own, _ in chosen[::-1] for name in own)
                sums[names] = sums.get(names, 0) + share
    variables = fit.spec.terms.variables
    group = ", ".join(
        f"{variables[key].label} = {fit.spec.variables[key].names[i]}" for key, i in levels.items()
    )
    return group, dict(sorted(sums.items(), key=lambda item: bool(item[0])))


def _as_text(fit: Fit, line: _Line, digits: int) -> str:
    group, sums = line
    pieces = [
        (value, " * ".join([format_number(abs(value), digits), *names]))
        for names, value in sums.items()
    ]
    pieces += [(1, label) for label in _without_coefficients(fit)]
    return (
        f"{group}: " * bool(group) + f"{_linked(fit, response_name(fit), str)} = {_signed(pieces)}"
    )


def _as_latex(fit: Fit, line: _Line, digits: int) -> str:
    group, sums = line
    pieces = []
    for names, value in sums.items():
        number = re.sub(
            r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", format_number(abs(value), digits)
        )
        pieces.append(
            (value, r" \cdot ".join([number.replace("Inf", r"\infty"), *map(_upright, names)]))
        )
    pieces += [(1, _upright(label)) for label in _without_coefficients(fit)]
    heading = f"{_upright(group + ':')} \\quad " * bool(group)
    equals = "&=" if group else "="
    left = _linked(fit, f"\\widehat{{{_upright(response_name(fit))}}}", _upright)
    return f"{heading}{left} {equals} {_signed(pieces)}"


def _without_coefficients(fit: Fit) -> list[str]:
    """Name the smooths, the offsets and the absorbed effects."""
    effects = [f"effect[{label}]" for label in fit.spec.absorbed_labels]
    smooths = [term.label for term in fit.layout.terms if term.smooth]
    return [*smooths, *(node.label for node in fit.spec.terms.offsets), *effects]


def _linked(fit: Fit, mean: str, write: Callable[[str], str]) -> str:
    forms = {"identity": mean, "inverse": f"1 / {mean}", "1/mu^2": f"1 / ({mean})^2"}
    return forms.get(fit.link.name, f"{write(fit.link.name)}({mean})")


def _signed(pieces: list[tuple[float, str]]) -> str:
    joined = " ".join(f"{'-' if value < 0 else '+'} {text}" for value, text in pieces)
    return re.sub(r"^(?:\+|(-)) ", r"\1", joined) or "0"


def _upright(name: str) -> str:
    """Write a name literally in math mode, in commands that LaTeX and MathJax both know."""
    return "\\mathrm{" + re.sub(r"\s", " ", name).translate(str.maketrans(_MATH)) + "}"
