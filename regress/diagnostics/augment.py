"""broom's table with a row for each observation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from regress.design.rows import Rows
from regress.design.sample import replay
from regress.diagnostics.influence import Influence
from regress.estimators.fit import Fit
from regress.inference.prediction import predict_rows, sample_for
from regress.linalg.arrays import Floats
from regress.transforms.bindings import columns_in
from regress.transforms.evaluate import Evaluator


def augmented_table(fit: Fit, newdata: object, unseen: str) -> pd.DataFrame:
    """Return the columns of the data, followed by the fit's results for each row."""
    rows = sample_for(fit, newdata, unseen).rows("augment()")
    if classes := fit.link.classes:
        chances = predict_rows(fit, rows).T
        results = {f"fitted_{name}": each for name, each in zip(classes, chances, strict=True)}
    else:
        results = _own_results(fit) if newdata is None else _new_results(fit, rows, unseen)
    added = rows.labelled(np.transpose([*results.values()]), list(results))
    at = rows.positions if rows.places is None else rows.selected
    arrays, names = rows.data.arrays(at), list(rows.data.names)
    for name, values in zip(results, added.to_numpy().T, strict=True):
        while name in names:  # never overwrite the user's column
            name += "_"
        arrays.append(values.copy())
        names.append(name)
    return pd.DataFrame(dict(enumerate(arrays)), added.index, copy=False).set_axis(names, axis=1)


def _own_results(fit: Fit) -> dict[str, Floats]:
    results = {"fitted": fit.by_row("fitted"), "resid": fit.by_row(fit.usual_residuals)}
    if fit.absorbed or not fit.can("influence"):  # absorbed leverages have limits of size
        return results
    influence = Influence(fit)
    return results | {
        "hat": influence.leverage,
        "sigma": influence.sigma,
        "cooksd": influence.cooks_distance,
        "std_resid": influence.standardized,
    }


def _new_results(fit: Fit, rows: Rows, unseen: str) -> dict[str, Floats]:
    """New rows have residuals if they have the response, each as for a weight of one."""
    spec, data, fitted = fit.spec, rows.data, predict_rows(fit, rows)
    if not data.known.keys() >= set(columns_in(fit.response, spec.bindings)):
        return {"fitted": fitted}
    request = replace(spec.request.for_scoring(), positions=rows.positions, unseen=unseen)
    scored = replay(spec, request, Evaluator(data, spec.bindings, "new"), quiet=True)
    at, residuals = np.searchsorted(rows.positions, scored.positions), np.full(rows.n, np.nan)
    deviances = fit.unit_deviances(scored.y, fitted[at])
    sizes = np.sqrt(deviances if scored.weights is None else deviances * scored.weights)
    residuals[at] = np.copysign(sizes, scored.y - fitted[at])
    return {"fitted": fitted, "resid": residuals}
