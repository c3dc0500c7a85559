"""Any functions of the coefficients, by the delta method."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from regress.data.column import Column
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.formula.syntax import Node
from regress.inference.combinations import Estimates, combine
from regress.inference.covariance import Covariance
from regress.inference.naming import named_by, position_of, read_expression
from regress.inference.staggered import with_effects_written_out
from regress.linalg.arrays import Floats, Ints
from regress.margins.derivatives import derivative
from regress.margins.evaluation import variable_on
from regress.margins.tables import Origin, with_tests
from regress.options import instance
from regress.transforms.bindings import Bindings, bind_names
from regress.transforms.functions import CONSTANTS


def estimate_functions(
    covariance: Covariance, expressions: Sequence[Any], level: float
) -> Findings:
    """Return each expression's value, with its error, its test against zero, and its interval."""
    texts = [
        instance("an expression", text, str, "a string")
        for given in expressions
        for text in (given if isinstance(given, list | tuple) else [given])
    ]
    if not texts:
        raise RegressError('give at least one expression, such as "-x / (2 * I(x^2))".')
    parts = [_estimate(covariance.fit, text) for text in texts]
    found = Estimates.joined(covariance.fit, parts)
    return with_tests(Origin(covariance, level), found, pd.Index(texts), ["By the delta method."])


def _estimate(fit: Fit, text: str) -> Estimates:
    tree = read_expression(fit.parameters, with_effects_written_out(fit, text))
    estimates = fit.estimates
    if tree.is_chain("=="):
        raise tree.error("give an expression, not an equation. For an equation, use test().")
    places = _coefficients_in(fit, tree)
    finite = estimates.padded(estimates.coefficients)
    values = {name: finite[at] for name, at in places.items()}
    bindings = bind_names([tree], places, (), {})
    evaluate = partial(_evaluate, tree, bindings)
    value = evaluate(values)[0]
    if not np.isfinite(value).all():
        raise tree.error("this is not finite at the estimates.")
    weights = np.zeros((1, estimates.width + 1))
    errors = estimates.padded(estimates.unscaled_errors)
    scale = np.sqrt(fit.dispersion) if fit.dispersion > 0 else 1.0
    for name, at in places.items():
        spread = max(abs(finite[at]), scale * errors[at])
        moved = partial(_moved, evaluate, values, name)
        weights[0, at] += derivative(moved, finite[at : at + 1], spread, name)[0, 0]
    found = combine(fit, weights, "function", conventional=True)
    if not np.isfinite(found.values).all():
        value = evaluate({name: fit.coefficients[at] for name, at in places.items()})[0]
        value = np.where(np.isnan(value), found.values, value)
    return Estimates(value, found.gradients)


def _coefficients_in(fit: Fit, tree: Node) -> dict[str, int]:
    places = {}
    for node in tree.walk():
        if node.kind == "name" and (node.text not in CONSTANTS or node.text in fit.names):
            places[node.text] = at = named_by(position_of, fit.parameters, node)
            if fit.aliased[at]:
                raise node.error(f"{node.text} is aliased, so it has no estimate.", RegressError)
    if not places:
        raise tree.error("this involves no coefficient.")
    return places


def _evaluate(tree: Node, bindings: Bindings, values: Mapping[str, float]) -> Floats:
    columns = {name: Column("number", np.array([value])) for name, value in values.items()}
    result = variable_on(tree, bindings, columns, 1)
    if result.kind != "number" or len(result.suffixes) > 1:
        raise tree.error("this must give one number.")
    return result.numbers()[None]


def _moved(evaluate: Any, values: Mapping[str, float], name: str, x: Floats, _: Ints) -> Floats:
    return evaluate({**values, name: x[0]})
