"""Pairs of descriptions of one model, with the exact relation between their answers."""

import pickle
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

import regress as rg
from tests.across import calls
from tests.across.awkward import COUNTS, Model
from tests.across.calls import AVERAGE, ERROR, ESTIMATE, KINDS, ORDER, TEST, WHOLE
from tests.across.thresholds import THRESHOLDS, lowered


@dataclass(frozen=True)
class Pair:
    """Two descriptions. Standard errors are compared net of each one's `variance_factor`."""

    first: Model
    second: Model
    fit: Callable = Model.fit  # of the second
    context: Callable = nullcontext  # of all that the second does
    shared: frozenset = frozenset(KINDS)
    identities: tuple[str, ...] = ()  # what the two share in place of the other kinds
    refusals: dict = field(default_factory=dict)  # the second's alone: its words, for each need
    skipped: str | None = None  # a need, whose calls ask each of the two another question
    unshared: str = "(?!)"  # the labels of dummies, or of cells that the identities stand for
    share: float = 1  # of the calls that are made
    note: str = ""


def variance_factor(model, fit):
    """Return what multiplies the inverse information, or the plain sandwich, in a covariance."""
    n, df = fit.nobs, fit.df_residual
    if model.errors is None:
        return model.estimator.dispersion(fit) if model.estimator.dispersion else 1
    if model.errors not in model.data:
        return {"HC0": 1, "HC1": n / (df or np.nan)}[model.errors]
    rows = used_rows(model)
    groups = rows[model.errors].nunique()
    if model.absorbs and model.errors in model.effects:
        df += groups - 1  # clustering has paid for nested effects
    scaled = model.absorbs or fit._fit.scales_clusters
    return groups / (groups - 1) * ((n - 1) / (df or np.nan) if scaled else 1)


def used_rows(model):
    """Return the rows that count: not of weight zero, nor fitted exactly by an absorbed level."""
    rows = model.data[model.weights > 0]
    ends = {COUNTS: "hits misses", "won": "won lost", "count": "count", "spread": "spread"}
    while model.absorbs:
        keep, both = np.ones(len(rows), bool), rows.assign(lost=1 - rows.won)
        for factor in model.effects:
            levels = both.groupby(factor)
            keep &= levels[factor].transform("size") > 1
            for name in ends.get(model.response, "").split():
                keep &= levels[name].transform("sum") > 0
        if keep.all():
            break
        rows = rows[keep]
    return rows


_ABSORBING = {
    calls.HAT_MATRIX: "not computed with absorbed effects",
    calls.GRID_EFFECT: "over the absorbed levels, since the fit is separated",
    calls.ONE_EFFECT: "(a prediction|the response's scale) does not apply here: it depends on the",
    calls.RESAMPLING: "do not cover the absorbed levels",
}
_DUMMIES = r"C\([ftc]\)|\(Intercept\)|NULL"


def absorbed(model, random):
    """Absorbed effects are dummies, on the rows that absorbing keeps."""
    model = replace(model, absorbs=True)
    return Pair(
        model.on(used_rows(model), absorbs=False),
        model.on(model.data[model.weights > 0]),
        shared=KINDS - {WHOLE, ORDER},
        refusals=_ABSORBING,
        unshared=_DUMMIES,
    )


def pruned(model, random):
    """The rows that absorbing drops are fitted exactly by dummies, and so move nothing."""
    deviance = "fit.deviance" if "fit.null_deviance" in model.estimator.calls else "fit.rss"
    if model.estimator.calls is calls.THETA:  # a listed departure: a lone row would inform theta
        several = used_rows(replace(model, absorbs=True, response="y"))
        kept = used_rows(replace(model, absorbs=True))
        model = model.on(several[(several.spread == 0) | several.row.isin(kept.row)])
    return Pair(
        replace(model, absorbs=False),
        replace(model, absorbs=True),
        shared={ESTIMATE, ERROR},
        identities=(deviance,),
        refusals=_ABSORBING,
        skipped=calls.GRID_EFFECT,  # a level that is dropped is left out of the average
        unshared=_DUMMIES,
    )


def _expanded(model, expand, shared, identities):
    """Pair a model with one that has several rows for each of its own.

    The score of a row is the sum of its copies', so its HC errors are theirs clustered by row.
    """
    rows = used_rows(model)
    seen = np.all([model.data[name].isin(rows[name]) for name in "ftcg"], axis=0)
    model = model.on(model.data[seen & ((model.weights == 0) | model.data.row.isin(rows.row))])
    longer = expand(model.on(rows))
    errors = "row" if model.errors in ("HC0", "HC1") else model.errors
    longer = longer.on(longer.data.reset_index(drop=True), errors=errors)
    if "fit.df_residual" in model.estimator.calls:
        identities += ("fit.nobs - fit.df_residual",)
    if "fit.hatvalues()" in model.estimator.calls and not model.absorbs:
        identities += ("fit.hatvalues().groupby(data.row).sum()",)
    shared = shared | {ESTIMATE, ERROR, TEST}
    return Pair(model, longer, shared=shared, identities=identities, unshared=r"Resid\. D")


def repeats(model, random):
    """A whole weight is so many copies of a row, but for the degrees of freedom."""
    column = model.options.get("weights", "zeroed")
    plain = {key: value for key, value in model.options.items() if key != "weights"}
    return _expanded(
        replace(model, options=plain | {"weights": column}),
        lambda m: m.on(m.data.loc[m.data.index.repeat(m.data[column])], options=plain),
        set(),
        ("[fit.deviance, fit.null_deviance]",) * ("fit.null_deviance" in model.estimator.calls),
    )


def trials(model, random):
    """Binomial counts are a row for each trial, but for a constant in the deviance."""

    def expand(model):
        rows = model.data.loc[model.data.index.repeat(model.data.hits + model.data.misses)]
        won = rows.groupby("row").cumcount().to_numpy() < rows.hits.to_numpy()
        return model.on(rows.assign(won=won * 1), response="won")

    gain = ("fit.null_deviance - fit.deviance",) * ("fit.null_deviance" in model.estimator.calls)
    return _expanded(model, expand, {AVERAGE}, gain)


def shuffled(model, random):
    """The order of the rows is nothing."""
    return Pair(
        model, model.on(model.data.sample(frac=1, random_state=random)), shared=KINDS - {ORDER}
    )


def partitioned(model, random):
    """A Dask frame is a frame, though a partition lack some levels."""
    import dask
    import dask.dataframe as dd

    frame = dd.from_pandas(model.data, npartitions=int(random.integers(2, 4)))
    return Pair(
        model,
        model,
        lambda model: model.fit(frame),
        partial(dask.config.set, scheduler="synchronous"),
        refusals={
            calls.MEMORY: "needs the data in memory",
            calls.LEVERAGES: "with absorbed effects needs the data in memory",
        },
        share=0.15,  # a pass takes a hundred times as long
    )


def _printouts(model):
    return ("str(fit)", "str(fit.summary())")[: 1 + ("fit.se" in model.estimator.calls)]


def saved(model, random):
    """A loaded model gives the same answers, or says that it has no rows."""

    def through_a_file(model):
        with tempfile.TemporaryDirectory() as folder:
            model.fit().save(Path(folder, "model.json"))
            return rg.load(Path(folder, "model.json"))

    refusals = dict.fromkeys([calls.DATA, calls.MEMORY], "a saved model does not hold")
    refusals[calls.GRID_EFFECT] = "errors of the absorbed effects, which a saved model lacks"
    return Pair(model, model, through_a_file, identities=_printouts(model), refusals=refusals)


def pickled(model, random):
    """A pickle keeps everything but the columns that were not used."""
    return Pair(
        model,
        model,
        lambda model: pickle.loads(pickle.dumps(model.fit())),
        identities=_printouts(model),
        refusals={calls.COLUMNS: "no column named '(k|fold)'"},
    )


def large(model, random):
    """The methods for large data give what those for small data give."""
    share = random.choice([0.2, 0.5, 1])
    names = [name for name in THRESHOLDS if random.random() < share]
    return Pair(model, model, context=partial(lowered, names), note=f"lowered: {names}")


# Each description, and the estimators that it suits.
DESCRIPTIONS = {
    absorbed: lambda estimator: "absorb" in estimator.takes,
    pruned: lambda estimator: "absorb" in estimator.takes,
    # Groups, smooths and the quantiles of residuals count the rows.
    repeats: lambda estimator: not {"groups", "smooths", "residuals"} & estimator.takes,
    trials: lambda estimator: estimator.response == COUNTS,
    shuffled: lambda estimator: True,
    partitioned: lambda estimator: "memory" not in estimator.takes,
    saved: lambda estimator: estimator.calls is not calls.PATH,
    pickled: lambda estimator: True,
    large: lambda estimator: True,
}
NEED_EFFECTS = {absorbed, pruned}
