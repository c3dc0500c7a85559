"""An odd model prints, predicts and saves; any other call answers or raises an error of ours."""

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
    "rg.glm('I(y > 9) ~ 0', d, family='binomial')",
    "rg.glm('I(x > 6) ~ x + g', d, family='binomial')",
    "rg.glm('I(y > 9) ~ x + z', d[:3], family='binomial', link='probit')",
    "rg.glm('cbind(w - 1, x %% 2) ~ z + I(2 * z)', d, family='quasibinomial')",
    "rg.glm('I(w * (g != \"a\")) ~ g + x + offset(log(z))', d, family='poisson', weights='w - 1')",
    "rg.glm('w ~ 1', d, family='negative.binomial')",
    "rg.glm('I(1 / x) ~ x', d, family='Gamma')",
    "rg.glm('y ~ 0 + x * g', d, family='gaussian', link='log')",
    "rg.lm('y ~ 1 | g', d)",
    "rg.lm('y ~ x + g | g + h', d, weights='w - 1')",
    "rg.lm('y ~ x + z + w | g', d[:6])",
    "rg.lm('I(0 * y) ~ x | g:h', d)",
    "rg.lm('y ~ i(g, x, ref = \"b\") + i(w) | h', d)",
    "rg.lm('y ~ lag(z, time = x) + g', d)",
    "rg.ivreg('y ~ x + g | z + g', d, absorb='g + h')",
    "rg.glm('w ~ 1 | g + h', d, family='poisson')",
    "rg.glm('I(x > 6) ~ x + z | g', d, family='binomial')",
    "rg.glm('y ~ x + g | g', d, family='Gamma')",
    "rg.lasso('y ~ 0 + x + g', d).model(1e9)",
    "rg.ridge('I(y > 9) ~ x * g * h', d, family='binomial').best(seed=0)",
]
ALWAYS = [
    "fit",
    "fit.predict(d[:0])",
    "fit.model_matrix()",
    "fit.save(path) or rg.load(path)",
    "pickle.loads(pickle.dumps(fit)).fitted",
]
WITH_ERRORS = [
    "fit.summary()",
    "fit.summary().to_markdown()",
    "fit.summary().to_latex(layout='book')",
    "fit.confint()",
    "fit.tidy(conf_int=True)",
    "fit.glance()",
    "fit.equation(latex=True)",
    "rg.compare(fit, fit)",
    "rg.load(path).summary()",
]
CALLS = [
    "fit.summary(vcov='HC1')",
    "fit.summary(vcov='HC3')",
    "fit.summary(vcov=rg.cluster('g', 'h'))",
    "fit.summary(vcov=rg.newey_west())",
    "fit.vcov(fit.vcov())",
    "fit.predict(d, interval='prediction', se_fit=True)",
    "fit.predict(d, interval='confidence')",
    "fit.predict(type='terms', se_fit=True)",
    "fit.test('x')",
    "fit.means('g')",
    "fit.pairwise('g')",
    "fit.slopes('x')",
    "fit.average_effects()",
    "fit.estimate('2 * x')",
    "fit.augment()",
    "fit.augment(d)",
    "fit.equation(by='g')",
    "fit.absorbed",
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
    "rg.plots.added_variable(fit)",
    "rg.plots.terms(fit)",
    "rg.plots.means(fit, 'g')",
    "rg.plots.rss_contours(fit)",
    "rg.plots.sampled_lines(fit)",
]

pytestmark = pytest.mark.filterwarnings("ignore::regress.RegressWarning")


def escapes(calls, scope, allowed=rg.RegressError):
    """Return the errors that are not `allowed`."""
    found = []
    for call in calls:
        try:
            result = eval(call, scope)
            str(result)
            getattr(result, "_repr_html_", str)()
        except allowed:
            pass
        except Exception as error:
            found.append(f"{call}: {error!r}")
    return "\n".join(found)


@pytest.mark.parametrize("model", MODELS)
def test_calls(small, tmp_path, model):
    scope = {"rg": rg, "np": np, "pickle": pickle, "d": small, "path": tmp_path / "model.json"}
    scope["fit"] = eval(model, scope)
    needed = ALWAYS + WITH_ERRORS * (not isinstance(scope["fit"], rg.PenalizedModel))
    found = escapes(needed, scope, ()) + escapes(CALLS, scope)
    assert not found, found


@pytest.mark.parametrize("model", MODELS)
def test_plots(small, model):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    found = escapes(PLOTS, {"rg": rg, "fit": eval(model, {"rg": rg, "d": small})})
    pyplot.close("all")
    assert not found, found
