"""No bad option value escapes as another library's error, or is silently accepted."""

import inspect
import sys

import numpy as np
import pytest

import regress as rg

NONSENSE = ["no such thing!", -1.5, object(), {"no": "thing"}, [[object()]], np.zeros((3, 1, 2))]


def calls(small):
    fit = rg.lm("y ~ x + z + g", small)
    path = rg.subsets("y ~ x + z", small)
    methods = """summary vcov confint anova update drop1 bootstrap cross_validate without tidy
        glance augment equation outlier_test durbin_watson breusch_godfrey boxcox"""
    return {
        **{name: (getattr(fit, name), {}) for name in methods.split()},
        **{
            name: (getattr(rg, name), {"formula": "y ~ x", "data": small})
            for name in ("lm", "subsets", "model_matrix")
        },
        "ivreg": (rg.ivreg, {"formula": "y ~ x | z", "data": small}),
        "predict": (fit.predict, {"interval": "prediction"}),
        "add1": (fit.add1, {"scope": "w"}),
        "pairwise": (fit.pairwise, {"factor": "g"}),
        "slopes": (fit.slopes, {"predictor": "x"}),
        "cross_validate": (fit.cross_validate, {"folds": 12}),
        "step": (rg.step, {"fit": fit}),
        "best": (path.best, {"criterion": "cv"}),
        "model": (path.model, {"size": 1}),
        "newey_west": (
            lambda lags=None, time=None, by=None, step=None: fit.vcov(
                rg.newey_west(lags, time=time, by=by, step=step)
            ),
            {},
        ),
        "compare": (
            lambda names=None, vcov=None, digits=4: rg.compare(
                fit, names=names, vcov=vcov, digits=digits
            ),
            {},
        ),
    }


@pytest.mark.filterwarnings("ignore::regress.RegressWarning")
def test_every_option_of_every_call_refuses_nonsense(small):
    escaped = []
    for name, (function, good) in calls(small).items():
        function(**good)
        for option in inspect.signature(function).parameters:
            for value in NONSENSE:
                if option == "env" and isinstance(value, dict):
                    continue
                try:
                    function(**good | {option: value})
                    escaped.append(f"{name}({option}={value!r}) was accepted")
                except rg.RegressError:
                    pass
                except Exception as error:
                    escaped.append(f"{name}({option}={value!r}): {error!r}")
    assert not escaped, "\n".join(escaped)


def test_a_misspelt_choice_gets_a_suggestion(small):
    with pytest.raises(rg.RegressError, match="Did you mean 'prediction'"):
        rg.lm("y ~ x", small).predict(interval="predict")


def test_a_plot_without_matplotlib_names_the_extra(small, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"regress-stats\[plot\]"):
        rg.lm("y ~ x", small).plot()
