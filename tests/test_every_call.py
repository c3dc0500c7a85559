"""Every call on every odd model gives an answer or a RegressError, and no other error."""

import pickle

import numpy as np
import pytest

import regress as rg

MODELS = [
    "rg.lm('y ~ 0', d)",
    "rg.lm('y ~ 1', d)",
    "rg.lm('y ~ 0 + offset(x)', d)",
    "rg.lm('y ~ 0 + g', d)",
    "rg.lm('y ~ 0 + I(0 * x)', d)",
    "rg.lm('y ~ I(0 * x)', d)",
    "rg.lm('y ~ x', d[:1])",
    "rg.lm('y ~ x + z', d[:2])",
    "rg.lm('y ~ x + z', d[:3])",
    "rg.lm('y ~ x + z', d[:4])",
    "rg.lm('y ~ x + z', d[:5])",
    "rg.lm('I(2 * x) ~ x + g', d)",
    "rg.lm('I(0 * y) ~ x', d)",
    "rg.lm('I(0 * y + 1) ~ x + g', d)",
    "rg.lm('y ~ x + I(2 * x) + g * h', d[2:9])",
    "rg.lm('y ~ x * g + I(x == 12)', d, weights='w - 1')",
    "rg.lm('y ~ 0 + x + offset(z)', d)",
    "rg.lm('y ~ x + g', d.assign(x=d.x.mask(d.w == 2)), subset='z > 2', na_action='exclude')",
    "rg.lm('I(1e60 * y) ~ I(1e-70 * x) + g', d)",
    "rg.lm('I(1e-60 * y) ~ x + z', d.eval('x = x * 1e70'))",
    "rg.lm('y ~ x:z + x:g', d, hierarchy='off')",
    "rg.lm('I(y > 9) ~ poly(x, 2) + C(g, sum, 1)', d)",
    "rg.lm('y ~ x + g', d.assign(x=d.x.astype('datetime64[s]')))",
    "rg.lm('x ~ h', d.eval('x = x % 2'))",
    "rg.ivreg('y ~ x + g | z + g', d, weights='w - 1')",
    "rg.ivreg('y ~ x | z', d[:2])",
    "rg.ivreg('y ~ 1 | z', d)",
    "rg.ivreg('y ~ 0 | 0', d)",
    "rg.ivreg('y ~ x | 0 + z + w', d)",
    "rg.ivreg('y ~ x + I(2 * x) | z + w', d)",
]
CALLS = [
    "fit",
    "fit.summary()",
    "fit.summary(vcov='HC1')",
    "fit.summary(vcov='HC3')",
    "fit.confint()",
    "fit.summary(vcov=rg.cluster('g', 'h'))",
    "fit.summary(vcov=rg.newey_west())",
    "fit.vcov(fit.vcov())",
    "fit.summary().to_latex(layout='book')",
    "fit.predict(d, interval='prediction', se_fit=True)",
    "fit.predict(d[:0])",
    "fit.predict(type='terms')",
    "fit.model_matrix()",
    "fit.test('x')",
    "fit.pairwise('g')",
    "fit.slopes('x')",
    "fit.tidy(conf_int=True)",
    "fit.glance()",
    "fit.augment()",
    "fit.augment(d)",
    "fit.equation(latex=True)",
    "fit.equation(by='g')",
    "rg.compare(fit, fit)",
    "fit.save(path) or rg.load(path).summary()",
    "pickle.loads(pickle.dumps(fit)).fitted",
]
LEAST_SQUARES_CALLS = [
    *(f"fit.anova(type={kind})" for kind in (1, 2, 3)),
    "rg.anova(fit, fit)",
    "fit.aic",
    "rg.anova(fit, fit.update('. ~ . + poly(x, 1)'))",
    "fit.drop1()",
    "fit.add1('w + h')",
    "fit.bootstrap(n=5, seed=0)",
    "fit.cross_validate()",
    "fit.cross_validate(folds=2, seed=0)",
    "fit.rstudent()",
    "fit.cooks_distance()",
    "fit.dffits()",
    "fit.dfbetas()",
    "fit.covratio()",
    "fit.vif()",
    "fit.durbin_watson()",
    "fit.durbin_watson(exact=False)",
    "fit.breusch_pagan()",
    "fit.breusch_godfrey()",
    "fit.reset_test()",
    "fit.outlier_test()",
    "fit.boxcox()",
    "fit.boxcox().profile",
    "fit.check()",
    "rg.step(fit, scope='w + h').steps",
    "rg.step(fit, criterion='p')",
    "fit.without([0])",
    *(f"rg.subsets(fit.formula, d, method='{m}')" for m in ("exhaustive", "forward", "backward")),
    "rg.subsets(fit.formula, d[:3]).best()",
    "rg.subsets(fit.formula, d).best('cv', folds=3, seed=0)",
]
PLOTS = [
    "fit.plot(range(1, 10))",
    "rg.plots.fitted_line(fit, interval='both')",
    "rg.plots.plane(fit)",
    "rg.plots.coefficients(fit)",
    "rg.plots.added_variable(fit, 'x')",
    "rg.plots.rss_contours(fit)",
    "rg.plots.sampled_lines(fit)",
]

pytestmark = pytest.mark.filterwarnings("ignore::regress.RegressWarning")


def escapes(calls, scope):
    """Return the errors that are not ours."""
    found = []
    for call in calls:
        try:
            result = eval(call, scope)
            str(result)
            getattr(result, "_repr_html_", str)()
        except rg.RegressError:
            pass
        except Exception as error:
            found.append(f"{call}: {error!r}")
    return "\n".join(found)


@pytest.mark.parametrize("model", MODELS)
def test_calls(small, tmp_path, model):
    scope = {"rg": rg, "np": np, "pickle": pickle, "d": small, "path": tmp_path / "model.json"}
    scope["fit"] = eval(model, scope)
    found = escapes(CALLS + (LEAST_SQUARES_CALLS if "rg.lm" in model else []), scope)
    assert not found, found


@pytest.mark.parametrize("model", [model for model in MODELS if "rg.lm" in model])
def test_plots(small, model):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    found = escapes(PLOTS, {"rg": rg, "fit": eval(model, {"rg": rg, "d": small})})
    pyplot.close("all")
    assert not found, found
