"""R's ``lm`` for Python: R's formulas, numbers, names and printout."""

from regress import datasets
from regress.errors import (
    DataError,
    FormulaError,
    HierarchyError,
    HierarchyWarning,
    RegressError,
    RegressWarning,
)
from regress.inference.sandwich import cluster, newey_west
from regress.model.linear import LinearModel, anova, lm, model_matrix
from regress.report.printout import Table
