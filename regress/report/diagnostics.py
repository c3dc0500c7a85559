"""The results of ``check``, ``boxcox`` and ``bootstrap``."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from regress.diagnostics.boxcox import Profile
from regress.diagnostics.check import Finding, check
from regress.errors import counted
from regress.fit import Fit
from regress.inference.bootstrap import resampled_coefficients
from regress.inference.coefficients import estimates, interval_labels
from regress.labels import index_of, table_of
from regress.options import probability
from regress.report.grids import plain_grid
from regress.report.parts import Grid, Part
from regress.report.printout import Tabular

_MOST_NAMED = 10


class Check(Tabular):
    """A report on six problems. `flagged` names those found, and `table` has the details."""

    def __init__(self, fit: Fit) -> None:
        self._formula, self._findings = fit.spec.terms.typed, check(fit)

    @property
    def flagged(self) -> list[str]:
        """The names of the problems that were found."""
        return [name for name, finding in self._findings.items() if finding.flagged]

    @property
    def table(self) -> pd.DataFrame:
        """For each problem: ``flagged``, ``evidence``, ``where`` (rows or terms) and ``cure``."""
        return pd.DataFrame(self._findings.values(), index_of(self._findings))

    def _grid(self) -> Grid:
        rows = [(_verdict(f), f.evidence, _where(f), f.cure) for f in self._findings.values()]
        return Grid(
            list(self._findings),
            ["Verdict", "Evidence", "Where", "Cure"],
            list(zip(*rows, strict=True)),
            range(4),
        )

    def _parts(self) -> Sequence[Part]:
        return [self._title(), self._grid()]

    def _title(self) -> str:
        return f"Check of {self._formula}: {counted(len(self.flagged), 'problem')} found"

    def __repr__(self) -> str:
        lines = [self._title(), ""]  # the table is too wide for a terminal
        for name, finding in self._findings.items():
            lines.append(f"{name:<22}{_verdict(finding):<8}{finding.evidence}")
            details = {"where": _where(finding), "cure": finding.cure}
            lines += [f"{label:>28}: {text}" for label, text in details.items() if text]
        return "\n".join(lines)


def _verdict(finding: Finding) -> str:
    return "FOUND" if finding.flagged else "ok"


def _where(finding: Finding) -> str:
    return ", ".join(map(str, finding.where[:_MOST_NAMED])) + ", ..." * (
        len(finding.where) > _MOST_NAMED
    )


class BoxCox(Tabular):
    """The `power` of the response that makes the errors most nearly normal, with its `interval`."""

    def __init__(self, fit: Fit, level: float) -> None:
        self._profile, self._level = Profile(fit), probability("level", level)
        self.power = self._profile.best()

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The powers that a likelihood-ratio test does not reject."""
        return self._profile.interval(self.power, self._level)

    @property
    def profile(self) -> pd.Series:
        """The log-likelihood around the best power, less its maximum."""
        powers = self.power + np.linspace(-1, 1, 41) * min(2, 1.5 * np.ptp(self.interval))
        heights = self._profile(powers)
        return pd.Series(heights - heights.max(), pd.Index(powers, name="power"), name="loglik")

    def _grid(self) -> Grid:
        return plain_grid(
            table_of(
                [[self.power, *self.interval]],
                ["power"],
                ["Estimate", *interval_labels(self._level)],
            ),
            4,
        )

    def _parts(self) -> Sequence[Part]:
        return [
            "Box-Cox transformation of the response (0 is the log, 1 is no change)",
            "",
            self._grid(),
        ]


class Bootstrap(Tabular):
    """The coefficients of each resample (`replicates`), and what they say."""

    def __init__(self, fit: Fit, n: int, seed: object) -> None:
        self._fit = fit
        self.replicates = pd.DataFrame(
            resampled_coefficients(fit, n, seed), columns=index_of(fit.layout.names)
        )

    @property
    def se(self) -> pd.Series:
        """The standard deviation of each coefficient over the resamples."""
        return self.replicates.std()

    @property
    def table(self) -> pd.DataFrame:
        """Each estimate, with its bias, standard error and 95% percentile interval."""
        coef = estimates(self._fit)
        columns = {"Estimate": coef, "Bias": self.replicates.mean() - coef, "Std. Error": self.se}
        return pd.concat([pd.DataFrame(columns), self.confint()], axis=1)

    def vcov(self) -> pd.DataFrame:
        """Return the covariance over the resamples, which ``summary(vcov=)`` accepts."""
        return self.replicates.cov()

    def confint(self, *, level: float = 0.95) -> pd.DataFrame:
        """Return percentile intervals."""
        tail = (1 - probability("level", level)) / 2
        return self.replicates.quantile([tail, 1 - tail]).T.set_axis(interval_labels(level), axis=1)

    def _grid(self) -> Grid:
        return plain_grid(self.table, 4)

    def _parts(self) -> Sequence[Part]:
        return [
            f"Case bootstrap of {self._fit.spec.terms.typed}, {len(self.replicates):,} resamples",
            "",
            self._grid(),
        ]
