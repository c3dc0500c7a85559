"""Formulas for scikit-learn. Importing this module needs scikit-learn.

A frame's columns are found by name, and may be of any type. The columns of an array, or of a
frame without names, are called ``x0``, ``x1`` and so on. Rows are matched by position.
"""

from regress.sklearn.classifier import FormulaClassifier
from regress.sklearn.regressor import FormulaRegressor
from regress.sklearn.transformer import FormulaTransformer

__all__ = ["FormulaClassifier", "FormulaRegressor", "FormulaTransformer"]
