"""The words that describe a model: its call, its formula and what it left out."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence

from regress.design.dropped_rows import missing_notes
from regress.design.layout import Variable
from regress.design.spec import Spec
from regress.errors import counted
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.frozen import FrozenDict
from regress.numerals import format_numbers
from regress.report.sections import WIDTH, Aside, Section, Vector

_BREAKS = re.compile(r"""(`(?:[^`\\]|\\.)*`|"(?:[^"\\]|\\.)*")|( (?:[-+*&|<>]|[<>=!]=|%in%) |, )""")


def call_text(fit: Fit) -> str:
    """Return the call, with the formula that was fitted."""
    return call_of(fit.spec, fit.estimator)


def call_options(spec: Spec, shown: Mapping[str, str] = FrozenDict()) -> dict[str, str]:
    """Return the arguments that make a spec, with those that its estimator has `shown`."""
    request = spec.request
    options = {"formula": request.terms.typed + request.after_bar, **shown}
    if request.instruments and request.absorbed:
        options["absorb"] = json.dumps(request.absorbed.right, ensure_ascii=False)
    for name, node in {"subset": request.subset, "weights": request.weights}.items():
        if name == "subset" and request.positions is not None:
            options[name] = "<vector>"
        elif node is not None:
            options[name] = "<vector>" if node.text == f"({name})" else node.label
    return options


def call_of(spec: Spec, estimator: Estimator) -> str:
    """Return the call that makes a spec, and say which of two labels is the success."""
    options = call_options(spec, estimator.shown_options)
    call = wrapped(f"{estimator.function}({', '.join(map(' = '.join, options.items()))})")
    return "\n".join([call, *success_lines(spec)])


def success_lines(spec: Spec) -> list[str]:
    """Say which of two labels is the success: in a comment, so that the rest stays R's text."""
    if not spec.outcomes or spec.request.response_kind.name != "binomial":
        return []
    failure, success = spec.outcomes
    return [f"# The model is of the chance of {success}, against {failure}."]


def call_sections(fit: Fit) -> list[Section]:
    """Return the Call block."""
    return ["", "Call:", call_text(fit), ""]


def coefficient_sections(fit: Fit, heading: str = "Coefficients:") -> list[Section]:
    """Return the coefficients as the short printout of a model has them."""
    if not fit.names:
        return ["No coefficients", *absorbed_lines(fit)]
    vector = Vector(fit.names, format_numbers(fit.coefficients.tolist(), 4), gap=2)
    return [heading, vector, *absorbed_lines(fit), *identification_lines(fit), *baselines(fit)]


def identification_lines(fit: Fit) -> list[str]:
    """Say why some coefficients of ``i()`` are unknown."""
    return [textwrap.fill(f"Note: {note}", WIDTH) for note in fit.identification_notes]


def absorbed_lines(fit: Fit) -> list[str]:
    """Name any absorbed factors, and count the rows that they made useless."""
    groupings, singletons, perfect = fit.spec.absorption
    named = zip(fit.spec.absorbed_labels, groupings, strict=True)
    factors = ", ".join(f"{label} ({counted(each.size, 'level')})" for label, each in named)
    causes = {"alone in a level": singletons, "in levels that are fitted perfectly": perfect}
    return [
        *["", f"Absorbed: {factors}, on {fit.absorbed_rank:,} DF"] * bool(groupings),
        *(f"  ({counted(n, 'observation')} dropped: {why})" for why, n in causes.items() if n),
    ]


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
        f"Model {i:{width}}: {wrapped(fit.spec.request.formula)}" for i, fit in enumerate(fits, 1)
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
    """Say which columns caused rows to be dropped, where R's own text counts them."""
    return list(map(Aside, missing_notes(fit.sample.tally)))


def _baseline(variable: Variable) -> str:
    contrast = variable.contrast
    assert contrast is not None
    if contrast.name == "contr.treatment":
        return variable.names[contrast.base]
    if not variable.spans_constant:
        return ", ".join(contrast.row_names or variable.names[:1])
    if contrast.name == "contr.SAS":
        return variable.names[-1]
    if contrast.name == "matrix":
        return "custom contrasts"
    return f"mean of the levels ({contrast.name})"
