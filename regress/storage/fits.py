"""The schema of a fit: its spec, what its estimator found, and what stands in for its rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from regress.design.build import Design
from regress.design.frame import Tally
from regress.design.nesting import Nest
from regress.design.predictors import Typical, TypicalValues
from regress.design.sample import AbsentSample
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit, Meat
from regress.estimators.residuals import ResidualSummary
from regress.frozen import FrozenDict
from regress.inference.covariance import Covariance, sandwich_from
from regress.inference.few_clusters import caution_of
from regress.storage.specs import decode_spec, encode_spec
from regress.storage.values import Plain, packed, unpacked
from regress.transforms.bindings import Scope


def encode(fit: Fit, steps: pd.DataFrame | None) -> Plain:
    """Return a fit, and any table of the steps that led to it, as JSON's types."""
    facts, tally = fit.facts(), fit.sample.tally
    return packed(
        {
            "estimator": fit.estimator.name,
            "spec": encode_spec(fit.spec),
            "names": fit.layout.names,
            "rows": {
                "used": tally.rows,
                "weighted": tally.weighted_rows,
                "log_weights": tally.log_weights,
                "dropped": tally.dropped,
                "missing": [{"name": name, "rows": count} for name, count in tally.missing.items()],
            },
            "estimates": fit.estimator.state(fit),
            "absorbed": fit.absorbed and fit.absorbed.state(),
            "covariance": fit.meat and _encode_meat(fit, fit.meat),
            "typical": facts["typical"] and _encode_typical(fit, facts["typical"]),
            "unidentified": facts["unidentified"],
            "centres": facts["centres"],
            "residuals": facts["residuals"] and _encode_residuals(facts["residuals"]),
            "steps": None
            if steps is None
            else [{"name": n, "values": c.tolist()} for n, c in steps.items()],
        }
    )


def decode(model: Plain, estimator: type[Estimator], env: Scope) -> tuple[Fit, pd.DataFrame | None]:
    """Undo `encode`."""
    saved = unpacked(model)
    spec, rows = decode_spec(saved["spec"], env), saved["rows"]
    if spec.layout.names != saved["names"]:
        raise ValueError("the terms do not give the columns that were saved")
    missing = {each["name"]: each["rows"] for each in rows["missing"]}
    tally = Tally(rows["used"], rows["weighted"], rows["log_weights"], rows["dropped"], missing)
    absorbed = saved["absorbed"] and Absorbed.restore(saved["absorbed"], spec)
    if not absorbed and spec.absorption.sizes:
        raise ValueError("the effects are not those of the absorbed levels")
    fit = estimator.restore(Design(spec, AbsentSample(tally)), saved["estimates"], absorbed)
    if fit.coefficients.shape != (len(fit.names),):
        raise ValueError("the estimates are not those of the columns")
    recorded = FrozenDict(
        typical=saved["typical"] and _decode_typical(saved["typical"]),
        unidentified=None if saved["unidentified"] is None else saved["unidentified"] > 0,
        centres=saved["centres"],
        residuals=saved["residuals"] and _decode_residuals(saved["residuals"]),
    )
    meat = saved["covariance"] and _decode_meat(saved["covariance"], fit.estimates.rank)
    steps = saved["steps"] and pd.DataFrame(
        {each["name"]: list(each["values"]) for each in saved["steps"]}
    )
    return replace(fit, meat=meat, recorded=recorded), steps


def _encode_meat(fit: Fit, meat: Meat) -> Plain:
    return {
        "of_effects": meat.matrix,
        "of_coefficients": meat.given,
        "df": meat.df,
        "title": meat.title,
        "short_title": meat.short_title,
        "floor": meat.floor,
        "caution": caution_of(fit, meat),
        "terms_within": Covariance(fit, meat).terms_within,
        "options": meat.choice.options() if meat.choice and meat.choice.is_repeatable else None,
    }


def _decode_meat(saved: Plain, rank: int) -> Meat:
    return Meat(
        matrix=saved["of_effects"].reshape(rank, rank),
        given=saved["of_coefficients"],
        df=saved["df"],
        title=saved["title"],
        short_title=saved["short_title"],
        floor=saved["floor"],
        caution=saved["caution"],
        terms_within=saved.get("terms_within", ()),
        choice=saved["options"] and sandwich_from(saved["options"]),
    )


def _encode_typical(fit: Fit, typical: TypicalValues) -> Plain:
    """Labels that are no factor's levels may identify rows, and are left out."""
    shown = {level for variable in fit.spec.variables.values() for level in variable.levels}
    return {
        "numbers": [
            {
                "name": name,
                "mean": each.mean,
                "spread": each.spread,
                "binary": each.binary,
                "pair": each.pair,
            }
            for name, each in typical.numbers.items()
        ],
        "labels": [
            {"name": name, "levels": levels}
            for name, levels in typical.levels.items()
            if shown.issuperset(levels)
        ],
        "response": typical.response,
        "nests": [
            {"factors": each.factors, "cells": each.cells.astype(float)} for each in typical.nests
        ],
        "binned": sorted(typical.binned),
        "absorbed": sorted(typical.absorbed),
    }


def _decode_typical(saved: Plain) -> TypicalValues:
    numbers = {
        each["name"]: Typical(each["mean"], each["spread"], each["binary"], each["pair"])
        for each in saved["numbers"]
    }
    levels = {each["name"]: each["levels"] for each in saved["labels"]}
    nests = [Nest(each["factors"], each["cells"].astype(np.intp)) for each in saved["nests"]]
    return TypicalValues(
        FrozenDict(numbers),
        FrozenDict(levels),
        saved["response"],
        tuple(nests),
        frozenset(saved["binned"]),
        frozenset(saved["absorbed"]),
    )


def _encode_residuals(residuals: ResidualSummary) -> Plain:
    return {
        "values": residuals.values,
        "weighted": residuals.weighted,
        "approximate": residuals.approximate,
        "rows": residuals.numbers,
    }


def _decode_residuals(saved: Plain) -> ResidualSummary:
    labels = saved.get("labels", ())  # only a file of version 1 has them
    return ResidualSummary(
        saved["values"], saved["weighted"], saved["approximate"], saved["rows"], labels
    )
