"""The result of ``check``."""

from collections.abc import Mapping, Sequence

import pandas as pd

from regress.api.results.result import Result
from regress.diagnostics.diagnoses import Diagnosis
from regress.errors import counted
from regress.estimators.fit import Fit
from regress.labels import index_of
from regress.report.sections import Section, Sheet

_MOST_NAMED = 10


class Check(Result):
    """A report on the problems that a model may have."""

    def __init__(self, fit: Fit, diagnoses: Mapping[str, Diagnosis]) -> None:
        super().__init__(fit.design)
        self._formula, self._diagnoses = fit.spec.terms.typed, diagnoses

    @property
    def flagged(self) -> list[str]:
        """The names of the problems that were found."""
        return [name for name, diagnosis in self._diagnoses.items() if diagnosis.flagged]

    @property
    def table(self) -> pd.DataFrame:
        """For each problem: ``flagged``, ``evidence``, ``where`` (rows or terms) and ``cure``."""
        return pd.DataFrame(self._diagnoses.values(), index_of(self._diagnoses))

    def _sheet(self) -> Sheet:
        rows = [(_verdict(d), d.evidence, _where(d), d.cure) for d in self._diagnoses.values()]
        headings = ["Verdict", "Evidence", "Where", "Cure"]
        return Sheet(list(self._diagnoses), headings, list(zip(*rows, strict=True)), range(4))

    def _body(self) -> Sequence[Section]:
        return [self._title(), self._sheet()]

    def _title(self) -> str:
        return f"Check of {self._formula}: {counted(len(self.flagged), 'problem')} found"

    def _terminal_body(self) -> Sequence[Section]:
        lines = [self._title(), ""]  # the table is too wide for a terminal
        for name, diagnosis in self._diagnoses.items():
            evidence = diagnosis.evidence
            evidence = evidence.replace("; ", f";\n{'':30}") if len(evidence) > 60 else evidence
            lines.append(f"{name:<22}{_verdict(diagnosis):<8}{evidence}")
            details = {"where": _where(diagnosis), "cure": diagnosis.cure}
            lines += [f"{label:>28}: {text}" for label, text in details.items() if text]
        return lines


def _verdict(diagnosis: Diagnosis) -> str:
    return "FOUND" if diagnosis.flagged else "ok"


def _where(diagnosis: Diagnosis) -> str:
    where = diagnosis.where
    return ", ".join(map(str, where[:_MOST_NAMED])) + ", ..." * (len(where) > _MOST_NAMED)
