"""The words that describe a model: its call, its formula and what it left out."""

import re
from collections.abc import Sequence

from regress.design.layout import Variable
from regress.errors import counted
from regress.fit import Fit
from regress.numerals import format_numbers
from regress.report.parts import Aside, Part, Vector

_BREAKS = re.compile(r"""(`(?:[^`\\]|\\.)*`|"(?:[^"\\]|\\.)*")|( (?:[-+*&|<>]|[<>=!]=|%in%) |, )""")


def call_parts(fit: Fit) -> list[Part]:
    """Return the Call block, which shows the formula that was fitted."""
    request = fit.spec.request
    function, formula = "lm", request.terms.typed
    if request.instruments is not None:
        function, formula = "ivreg", f"{formula} | {request.instruments.right.label}"
    options = {"subset": request.subset, "weights": request.weights}
    shown = [
        f", {name} = {'<vector>' if node.text == f'({name})' else node.label}"
        for name, node in options.items()
        if node is not None
    ]
    if request.positions is not None:
        shown.insert(0, ", subset = <vector>")
    return ["", "Call:", wrapped(f"{function}(formula = {formula}{''.join(shown)})"), ""]


def model_parts(fit: Fit) -> list[Part]:
    """Return the short printout of a model."""
    if not fit.layout.names:
        return [*call_parts(fit), "No coefficients", ""]
    coefficients = fit.solution.padded(fit.solution.coefficients, float("nan")).tolist()
    vector = Vector(fit.layout.names, format_numbers(coefficients, 4), gap=2)
    return [*call_parts(fit), "Coefficients:", vector, *baselines(fit), *dropped_rows(fit), ""]


def wrapped(code: str, cutoff: int = 60) -> str:
    """Break code as R's ``deparse`` does: after the first operator past `cutoff` bytes."""
    lines, start = list[str](), 0
    for found in _BREAKS.finditer(code):
        if (
            found[2]
            and len(code[start : found.end()].encode(errors="replace")) + 4 * bool(lines) > cutoff
        ):
            lines.append(code[start : found.end()])
            start = found.end()
    return "\n    ".join([*lines, code[start:]])


def response_name(fit: Fit) -> str:
    """Return the response as R names it in a heading, where a bare name has no backticks."""
    return fit.response.text if fit.response.kind == "name" else fit.response.label


def model_list(fits: Sequence[Fit]) -> str:
    """Return the numbered formulas that head a comparison."""
    width = len(str(len(fits)))
    return "\n".join(
        f"Model {i:{width}}: {wrapped(fit.spec.terms.text)}" for i, fit in enumerate(fits, 1)
    )


def baselines(fit: Fit) -> list[Aside]:
    """Say what the coefficients of each factor are measured from."""
    contrasted = {
        part.key
        for term in fit.layout.terms
        for part in term.parts
        if part.coding and len(part.names) < part.coding.levels
    }
    remarks = [
        f"{node.label}: {_baseline(fit.spec.variables[key])}"
        for key, node in fit.spec.terms.variables.items()
        if key in contrasted
    ]
    return [Aside(f"Baselines. {'; '.join(remarks)}.")] if remarks else []


def dropped_rows(fit: Fit) -> list[Aside]:
    """Say which columns caused rows to be dropped."""
    tally = fit.sample.tally
    causes = ", ".join(f"{name} ({count:,})" for name, count in tally.missing.items())
    return [
        Aside(f"{counted(tally.dropped, 'row')} dropped for missing values in {causes}.")
    ] * bool(tally.dropped)


def _baseline(variable: Variable) -> str:
    contrast = variable.contrast
    assert contrast is not None
    if contrast.name == "contr.treatment":
        return variable.names[contrast.base]
    if contrast.name == "contr.SAS":
        return variable.names[-1]
    return (
        "custom contrasts" if contrast.name == "matrix" else f"mean of the levels ({contrast.name})"
    )
