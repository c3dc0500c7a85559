"""Every estimator, by every call, by every place: each cell has its answer or its refusal.

The answer is that of the same model on the same rows in reverse; other tests tie that to R. A new
estimator adds a line to `ESTIMATORS`, and a new call adds one to `CALLS`.
"""

import pickle
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import outcomes

DATA = outcomes(240).eval("y = y + 2").eval("v = x + u").eval("fold = index % 4")

# What a call needs, by the words of the refusal when a kind of model lacks it.
SQUARES = "minimize"
LEVERAGE = "not computed with absorbed effects|two stages"
INFLUENCE = "two stages"
SUBMODELS = "two stages|must be a model whose terms can be tested"
MEAN = "depends on the absorbed effects"
NOISE = "not normal about a line|depends on the absorbed effects"
ONE_SERIES = "one series in time order"
RESAMPLING = "do not cover the absorbed levels"
GROUPED = "allow for its groups already|rows (of a mixed model )?are not independent"
# A penalized model is for prediction. It lacks just these calls of the others, and no more.
_NOT_PENALIZED = (
    "update without vif add1 hatvalues cooks_distance dfbetas check "
    "breusch_pagan durbin_watson boxcox cross_validate"
)
ERRORS = (
    "a penalty biases|must be a .*, not a value of type PenalizedModel"
    rf"|a model from (lasso|ridge)\(\) has no '({_NOT_PENALIZED.replace(' ', '|')})'"
)
CURVED_MEAN = "it depends on the absorbed effects"
ROBUST = "a sandwich leaves out"
CHOSEN = "the penalty was chosen from the data|use concurvity"

ABSORBING = {LEVERAGE, MEAN, NOISE, RESAMPLING, ONE_SERIES}
TWO_STAGES = {SQUARES, LEVERAGE, INFLUENCE, SUBMODELS}
ESTIMATORS = {
    "lm": ("rg.lm('y ~ x + g * z', d, weights='w')", set()),
    "ivreg": ("rg.ivreg('y ~ x + g * z | v + g * z', d, weights='w')", TWO_STAGES),
    "logistic": ("rg.glm('won ~ x + g * z', d, family='binomial')", {SQUARES, NOISE}),
    "Firth": ("rg.glm('won ~ x + g * z', d, family='binomial', firth=True)", {SQUARES, NOISE}),
    "Gamma": ("rg.glm('y ~ x + g * z', d, family='Gamma', weights='w')", {SQUARES, NOISE}),
    "absorbing lm": ("rg.lm('y ~ x + g * z | k + h', d, weights='w')", ABSORBING),
    "absorbing ivreg": (
        "rg.ivreg('y ~ x + g * z | v + g * z', d, absorb='k')",
        ABSORBING | TWO_STAGES,
    ),
    "absorbing glm": (
        "rg.glm('count ~ x + g * z | k + h', d, family='poisson')",
        {*ABSORBING, SQUARES, CURVED_MEAN},
    ),
    "rlm": ("rg.rlm('y ~ x + g * z', d, weights='w')", set()),
    "rq": ("rg.rq('y ~ x + g * z', d, weights='w')", set()),
    "multinom": ("rg.multinom('I((y > 5) + (y > 7)) ~ x + g * z', d, weights='w / 2')", set()),
    "polr": ("rg.polr('I((y > 5) + (y > 7)) ~ x + g * z', d, weights='w / 2')", set()),
    "lmer": ("rg.lmer('y ~ x + g * z + (x | k) + (1 | h)', d, weights='w')", {GROUPED}),
    "gam": ("rg.gam('y ~ x + g * z + s(u)', d, weights='w')", {ROBUST, CHOSEN}),
    "logistic gam": (
        "rg.gam('won ~ x + g * z + s(u, by = g, k = 5)', d, family='binomial')",
        {ROBUST, CHOSEN, NOISE},
    ),
    "glmer": ("rg.glmer('count ~ x + g * z + (1 | k)', d, family='poisson')", {GROUPED, NOISE}),
    "lasso": ("rg.lasso('y ~ x + g * z', d, weights='w').model(0.01)", {ERRORS}),
    "logistic ridge": ("rg.ridge('won ~ x + g * z', d, family='binomial').model(0.01)", {ERRORS}),
}
# The calls that a model lacks, by a word of each. Its refusal names the model.
_INFLUENCE = "hatvalues cooks_distance dfbetas check breusch_pagan durbin_watson boxcox"
LACKS = dict.fromkeys(["rlm", "rq"], f"{_INFLUENCE} vif step add1 'prediction'")
IN_MEMORY_ONLY = {"glmer", "rlm", "rq"}
CLASSES = "multinom", "polr"
LACKS |= dict.fromkeys(CLASSES, f"{_INFLUENCE.replace('check', 'vif')} equation 'prediction'")

# Where the rows must be: nowhere, somewhere, or in memory. A pickle keeps only the columns used.
NOWHERE, SOMEWHERE, IN_MEMORY, WHOLE = range(4)
CALLS = {
    "fit.coef": (NOWHERE,),
    "fit.nobs": (NOWHERE,),
    "fit.score(d[:50])": (NOWHERE,),
    "fit.score(d[:50], weights='z')": (NOWHERE,),
    "fit.score()": (SOMEWHERE,),
    "fit.predict(d[:5])": (NOWHERE,),
    "fit.fitted": (SOMEWHERE,),
    "fit.residuals": (SOMEWHERE,),
    "fit.model_matrix()": (IN_MEMORY,),
    "fit.summary().coefficients": (NOWHERE, ERRORS),
    "fit.vcov()": (NOWHERE, ERRORS),
    "fit.confint(method='wald')": (NOWHERE, ERRORS),
    "fit.tidy().iloc[:, 1:]": (NOWHERE,),
    "fit.glance()": (NOWHERE,),
    "fit.test('x = z').p_value": (NOWHERE, ERRORS),
    "fit.estimate('x / z')": (NOWHERE, ERRORS),
    "fit.pairwise('g')": (NOWHERE, ERRORS),
    "fit.contrasts('g', 'control')": (NOWHERE, ERRORS),
    "fit.contrasts('g', 'poly', slope='z')": (NOWHERE, ERRORS),
    "fit.equation(by='g')": (NOWHERE,),
    "rg.compare(fit, fit).to_latex()": (NOWHERE,),
    "fit.predict(d[:5], interval='confidence')": (NOWHERE, ERRORS, MEAN),
    "fit.predict(d[:5], interval='prediction')": (NOWHERE, ERRORS, NOISE),
    "fit.means('g')": (NOWHERE, ERRORS),
    "fit.slopes('x')": (NOWHERE, ERRORS, CURVED_MEAN),
    "fit.augment(d[:5])['resid']": (NOWHERE,),
    "fit.average_effects('z')": (SOMEWHERE, ERRORS),
    "fit.average_effects('z', by='g', weights='z')": (SOMEWHERE, ERRORS),
    "fit.average_predictions('g')": (SOMEWHERE, ERRORS),
    "fit.vcov('HC1')": (SOMEWHERE, ERRORS, ROBUST, GROUPED),
    "fit.vcov(rg.cluster('g', 'z', fix=True))": (SOMEWHERE, ERRORS, ROBUST, GROUPED),
    "fit.update(subset='z > 2').coef": (SOMEWHERE, ERRORS),
    "fit.augment()['resid']": (IN_MEMORY,),
    "fit.vcov(rg.newey_west(lags=2))": (IN_MEMORY, ERRORS, ROBUST, ONE_SERIES, GROUPED),
    "fit.without([3, 4]).coef": (IN_MEMORY, ERRORS),
    "fit.vif()": (NOWHERE, ERRORS, CHOSEN, SUBMODELS),
    "fit.anova(type=2, vcov='HC1').table": (SOMEWHERE, ERRORS, ROBUST, GROUPED),
    "rg.step(fit).coef": (SOMEWHERE, ERRORS, CHOSEN, SUBMODELS),
    "rg.anova(fit.update('. ~ . - x'), fit).table": (SOMEWHERE, ERRORS),
    "fit.add1('I(x^2)').table": (SOMEWHERE, ERRORS, CHOSEN, SUBMODELS),
    "fit.hatvalues()": (SOMEWHERE, ERRORS, SUBMODELS),
    "fit.cooks_distance()": (IN_MEMORY, ERRORS, CHOSEN, INFLUENCE),
    "fit.dfbetas()": (IN_MEMORY, ERRORS, CHOSEN, INFLUENCE, GROUPED),
    "fit.check().table.drop('Correlated errors', errors='ignore')['flagged']": (
        IN_MEMORY,
        ERRORS,
        INFLUENCE,
    ),
    "fit.breusch_pagan().statistic": (IN_MEMORY, ERRORS, CHOSEN, SQUARES, LEVERAGE, GROUPED),
    "fit.durbin_watson().statistic": (IN_MEMORY, ERRORS, CHOSEN, SQUARES, LEVERAGE, GROUPED),
    "fit.boxcox().power": (IN_MEMORY, ERRORS, CHOSEN, SQUARES, LEVERAGE, GROUPED),
    "fit.bootstrap(n=3, seed=0).replicates.shape": (IN_MEMORY, ERRORS, RESAMPLING, GROUPED),
    "fit.cross_validate(folds='fold').table": (WHOLE, ERRORS, SUBMODELS, RESAMPLING, GROUPED),
}
PLACES = {
    "memory": (WHOLE, ""),
    "unpickled": (IN_MEMORY, "no column named 'fold'"),
    "Dask": (SOMEWHERE, "needs the data in memory"),
    "loaded": (NOWHERE, "a saved model does not hold"),
}


@cache
def fitted(estimator, place, folder):
    data = DATA[::-1] if place == "reversed" else DATA
    if place == "Dask":
        data = pytest.importorskip("dask.dataframe").from_pandas(DATA, npartitions=2)
    fit = eval(ESTIMATORS[estimator][0], {"rg": rg, "d": data})
    if place == "loaded":
        fit.save(folder / "model.json")
        return rg.load(folder / "model.json")
    return pickle.loads(pickle.dumps(fit)) if place == "unpickled" else fit


def answer(call, fit):
    result = eval(call, {"rg": rg, "fit": fit, "d": DATA})
    result = result.compute() if hasattr(result, "dask") else result
    return result.sort_index() if isinstance(result, pd.Series | pd.DataFrame) else result


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_cell(estimator, call, place, tmp_path_factory):
    (rows, *needs), (reach, far), folder = (
        CALLS[call],
        PLACES[place],
        tmp_path_factory.getbasetemp(),
    )
    if place == "Dask" and estimator in IN_MEMORY_ONLY:
        with pytest.raises(rg.RegressError, match=rf"{estimator}\(\) {far}"):
            fitted(estimator, place, folder)
        return
    fit = fitted(estimator, place, folder)
    refusals = [*ESTIMATORS[estimator][1].intersection(needs), *[far] * (rows > reach)]
    if call == "fit.hatvalues()" and place == "Dask" and "absorbing" in estimator:
        refusals.append(far)
    if call == "fit.means('g')" and place == "loaded" and "absorbing" in estimator:
        refusals.append("a saved model lacks")
    if any(word in call for word in LACKS.get(estimator, "").split()):
        refusals.append(rf"a model from {estimator}\(\) has no|response is a class")
    if estimator == "Firth" and call.startswith("rg.anova"):
        refusals.append("each model has its own penalty")
    if estimator in CLASSES:
        call = call.replace("['resid']", "['fitted_1']")
        if "check()" in call and place in ("Dask", "loaded"):  # only polr's needs any rows
            refusals = [far] * (estimator == "polr" and place == "loaded")
    if estimator == "multinom":
        call = call.replace("x = z", "1:x = 2:z").replace("x / z", "1:x / 2:z")
    if refusals:
        with pytest.raises(rg.RegressError, match=re.compile("|".join(refusals))):
            answer(call, fit)
        return
    found, expected = answer(call, fit), answer(call, fitted(estimator, "reversed", folder))
    if isinstance(expected, str):
        assert found == expected
    else:
        assert np.isfinite(np.asarray(expected, float)).any()
        assert_allclose(np.asarray(found, float), np.asarray(expected, float), rtol=1e-6, atol=1e-9)


def test_a_call_that_has_gone_is_no_refusal(tmp_path):
    with pytest.raises(rg.RegressError) as missing:
        fitted("lasso", "memory", tmp_path).misspelt()
    assert not re.search(ERRORS, str(missing.value))
