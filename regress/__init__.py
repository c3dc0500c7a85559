"""R's regression toolkit for Python: R's formulas, numbers, names and printout."""

import importlib as _importlib
import typing as _typing

from regress import argument_hints as _argument_hints
from regress import datasets
from regress.api import attribute_hints as _attribute_hints
from regress.api.anova import anova
from regress.api.covariances import cluster, driscoll_kraay, newey_west
from regress.api.lm import LinearModel, lm
from regress.api.load import load
from regress.api.model import Model
from regress.api.model_matrix import model_matrix
from regress.api.results.boxcox import BoxCox
from regress.api.results.check import Check
from regress.api.results.hypotheses import DurbinWatson, HypothesisTest, LinearHypothesis
from regress.api.results.resampling import Bootstrap, CrossValidation
from regress.api.results.summary import LinearSummary, Summary
from regress.api.results.wild import WildTest
from regress.errors import (
    DataError,
    FormulaError,
    HierarchyError,
    HierarchyWarning,
    RegressError,
    RegressWarning,
)
from regress.findings import Findings
from regress.inference.clusters import Cluster
from regress.inference.panels import OverTime
from regress.inference.sandwich import NeweyWest
from regress.report.latex import latex
from regress.report.printout import Anova, Table
from regress.tails import Significance

# Public names that are imported on first use, so that `import regress` does not grow with them.
_LATER: dict[str, str] = {
    "Comparison": "regress.api.compare",
    "compare": "regress.api.compare",
    "GeneralizedModel": "regress.api.glm",
    "GeneralizedSummary": "regress.api.glm",
    "glm": "regress.api.glm",
    "InstrumentedModel": "regress.api.ivreg",
    "InstrumentedSummary": "regress.api.ivreg",
    "ivreg": "regress.api.ivreg",
    "PathValidation": "regress.api.paths",
    "PenalizedPath": "regress.api.paths",
    "elastic_net": "regress.api.penalized",
    "lasso": "regress.api.penalized",
    "ridge": "regress.api.penalized",
    "PenalizedModel": "regress.api.penalized_model",
    "step": "regress.api.step",
    "Subsets": "regress.api.subsets",
    "subsets": "regress.api.subsets",
    "GeneralizedMixedModel": "regress.api.glmer",
    "GeneralizedMixedSummary": "regress.api.glmer",
    "MixedModel": "regress.api.lmer",
    "glmer": "regress.api.glmer",
    "MixedSummary": "regress.api.results.mixed_summary",
    "lmer": "regress.api.lmer",
    "AdditiveModel": "regress.api.gam",
    "AdditiveSummary": "regress.api.results.additive",
    "gam": "regress.api.gam",
    "LocalModel": "regress.api.loess",
    "loess": "regress.api.loess",
    "rlm": "regress.api.robust",
    "RobustModel": "regress.api.robust",
    "rq": "regress.api.robust",
    "QuantileModel": "regress.api.robust",
    "LossSummary": "regress.api.robust",
    "MultinomialModel": "regress.api.multinom",
    "MultinomialSummary": "regress.api.multinom",
    "multinom": "regress.api.multinom",
    "OrdinalModel": "regress.api.polr",
    "OrdinalSummary": "regress.api.polr",
    "polr": "regress.api.polr",
}
if _typing.TYPE_CHECKING:
    from regress import plots
    from regress.api.compare import Comparison, compare
    from regress.api.gam import AdditiveModel, gam
    from regress.api.glm import GeneralizedModel, GeneralizedSummary, glm
    from regress.api.glmer import GeneralizedMixedModel, GeneralizedMixedSummary, glmer
    from regress.api.ivreg import InstrumentedModel, InstrumentedSummary, ivreg
    from regress.api.lmer import MixedModel, lmer
    from regress.api.loess import LocalModel, loess
    from regress.api.multinom import MultinomialModel, MultinomialSummary, multinom
    from regress.api.paths import PathValidation, PenalizedPath
    from regress.api.penalized import elastic_net, lasso, ridge
    from regress.api.penalized_model import PenalizedModel
    from regress.api.polr import OrdinalModel, OrdinalSummary, polr
    from regress.api.results.additive import AdditiveSummary
    from regress.api.results.mixed_summary import MixedSummary
    from regress.api.robust import LossSummary, QuantileModel, RobustModel, rlm, rq
    from regress.api.step import step
    from regress.api.subsets import Subsets, subsets

__version__ = "0.3.0"

__all__ = [
    "AdditiveModel",
    "AdditiveSummary",
    "Anova",
    "Bootstrap",
    "BoxCox",
    "Check",
    "Cluster",
    "Comparison",
    "CrossValidation",
    "DataError",
    "DurbinWatson",
    "Findings",
    "FormulaError",
    "GeneralizedMixedModel",
    "GeneralizedMixedSummary",
    "GeneralizedModel",
    "GeneralizedSummary",
    "HierarchyError",
    "HierarchyWarning",
    "HypothesisTest",
    "InstrumentedModel",
    "InstrumentedSummary",
    "LinearHypothesis",
    "LinearModel",
    "LinearSummary",
    "LocalModel",
    "LossSummary",
    "MixedModel",
    "MixedSummary",
    "Model",
    "MultinomialModel",
    "MultinomialSummary",
    "NeweyWest",
    "OrdinalModel",
    "OrdinalSummary",
    "OverTime",
    "PathValidation",
    "PenalizedModel",
    "PenalizedPath",
    "QuantileModel",
    "RegressError",
    "RegressWarning",
    "RobustModel",
    "Significance",
    "Subsets",
    "Summary",
    "Table",
    "WildTest",
    "anova",
    "cluster",
    "compare",
    "datasets",
    "driscoll_kraay",
    "elastic_net",
    "gam",
    "glm",
    "glmer",
    "ivreg",
    "lasso",
    "latex",
    "lm",
    "lmer",
    "load",
    "loess",
    "model_matrix",
    "multinom",
    "newey_west",
    "plots",
    "polr",
    "ridge",
    "rlm",
    "rq",
    "step",
    "subsets",
]

_argument_hints.hint_functions(globals(), __all__)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not _typing.TYPE_CHECKING:  # a type checker should go on seeing that a name is absent

    def __getattr__(name: str) -> object:
        if name == "plots":
            return _importlib.import_module("regress.plots")
        if name not in _LATER:
            raise _attribute_hints.not_exported(name, __all__)
        globals()[name] = getattr(_importlib.import_module(_LATER[name]), name)
        _argument_hints.hint_functions(globals(), [name])
        return globals()[name]
