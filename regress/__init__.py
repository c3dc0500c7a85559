"""R's ``lm`` for Python: R's formulas, numbers, names and printout."""

from regress import datasets, plots
from regress.errors import (
    DataError,
    FormulaError,
    HierarchyError,
    HierarchyWarning,
    RegressError,
    RegressWarning,
)
from regress.inference.clusters import cluster
from regress.inference.sandwich import newey_west
from regress.model.instrumented import InstrumentedModel, ivreg
from regress.model.linear import LinearModel, anova, lm, model_matrix
from regress.model.loading import load
from regress.model.reported import compare
from regress.model.selection import step, subsets
from regress.report.printout import Table

__version__ = "0.1.0"

__all__ = [
    "DataError",
    "FormulaError",
    "HierarchyError",
    "HierarchyWarning",
    "InstrumentedModel",
    "LinearModel",
    "RegressError",
    "RegressWarning",
    "Table",
    "anova",
    "cluster",
    "compare",
    "datasets",
    "ivreg",
    "lm",
    "load",
    "model_matrix",
    "newey_west",
    "plots",
    "step",
    "subsets",
]
