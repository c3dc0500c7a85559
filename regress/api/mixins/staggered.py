"""The effects of a treatment that units adopt at different times."""

from typing import Literal

from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.inference import staggered
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.inference.few_clusters import few_carriers
from regress.labels import index_of
from regress.margins.ratios import ratio_scale
from regress.margins.tables import Origin, with_tests
from regress.options import flag, instance, one_of, probability


class Staggered:
    """What a model with a ``sunab()`` term can say."""

    _fit: Fit

    def treatment_effects(
        self,
        *,
        by: Literal["period", "cohort"] | None = None,
        name: str | None = None,
        exponentiate: bool = False,
        level: float = 0.95,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Average the cells of ``sunab(cohort, time)``. In R: fixest's ``aggregate(fit, "att")``.

        Each cell counts by the weight of its rows. The effects are on the scale of the link.

        Parameters
        ----------
        by
            By default, one effect for all the treated rows. ``"cohort"`` gives one for each
            cohort's, and ``"period"`` one for each time since treatment, or before it.
        name
            What to call the rows, so that `regress.compare` puts them beside another model's.
            By default ``ATT``, ``cohort::2005`` or ``year::-2``, which `test` takes too.
        exponentiate
            Whether to give ratios, for a model on a log scale.
        level
            The coverage of the intervals.
        vcov
            The covariance to use: see `vcov`.

        Returns
        -------
        Findings
            The effects, with their errors, tests and intervals.

        See Also
        --------
        test, regress.plots.coefficients

        Examples
        --------
        >>> auto = rg.datasets.load("Auto")
        >>> auto["start"] = auto.origin.map({2: 76, 3: 79})
        >>> fit = rg.lm("mpg ~ sunab(start, year) | origin + year", auto)
        >>> fit.treatment_effects(by="cohort").index.tolist()
        ['cohort::76', 'cohort::79']
        """
        fit, level = self._fit, probability("level", level)
        one_of("by", by, (None, "period", "cohort"))
        name = None if name is None else instance("name", name, str, "text")
        covariance, found = covariance_of(fit, vcov), staggered.averages(fit, by)
        periods = ", ".join(staggered.reference_periods(fit, staggered.staggered_term(fit)))
        ratios = ratio_scale(fit) if flag("exponentiate", exponentiate) else None
        scale = "" if fit.link.is_identity else f", on the {fit.link.name} scale"
        scale = f", as {ratios.plural}" if ratios else scale
        notes = [f"Sun and Abraham's effects, measured from period {periods}{scale}."]
        notes += [staggered.left_out_note(found.left_out)] * bool(found.left_out)
        names, estimates = staggered.effect_names(fit, by, found.levels, name), found.estimates(fit)
        notes += few_carriers(covariance, estimates.gradients, names)
        return with_tests(
            Origin(covariance, level, ratios, not ratios), estimates, index_of(names), notes
        )
