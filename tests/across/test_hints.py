"""A habit from another tool is refused, with what to write instead."""

import re

import pytest

import regress as rg
from tests.simulate import outcomes

DATA = outcomes()
FIT = rg.lm("y ~ x + g", DATA)


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        ("fit.params", "Use .coef."),
        ("fit.bse", "Use .se."),
        ("fit.pvalues", "Use .p_values."),
        ("fit.resid", "Use .residuals."),
        ("fit.rsquared", "Use .r_squared."),
        ("fit.conf_int()", "Use .confint()."),
        ("fit.fit()", "fitted already"),
        ("fit.sumary()", "Did you mean 'summary'"),
        ("rg.ivreg('y ~ x | z', d).vif()", "first_stage"),
        ("fit.confint(0.9)", "level=0.9"),
        ("fit.test('g[T.b] = 0')", "no brackets: gb."),
        ("fit.vcov('HAC')", "rg.newey_west"),
        ("fit.vcov('k')", "rg.cluster"),
        ("rg.lm('y ~ x + (1 | g)', d)", 'rg.lmer("y ~ x + (1 | g)", data)'),
        ("rg.lm('y ~ x + Error(g/x)', d)", 'rg.lmer("y ~ x + (1 | g/x)", data)'),
        ("rg.lm('y ~ x | k | z ~ u', d)", "rg.ivreg"),
        ("rg.lm('y ~ C(g, Sum)', d)", "contr.sum"),
        ("rg.lm('y ~ C(g, Sum())', d)", "contr.sum"),
        ("rg.lm('y ~ i.g', d)", "Write C(g)."),
        ("rg.lm('y ~ d.x', d)", "Write x."),
        ("rg.lm('y ~ s(x)', d)", "ns(x"),
        ("rg.lm('y ~ logit(x)', d)", "qlogis"),
        ("rg.lm('y ~ math.log(x)', d)", "R's log("),
        ("rg.glm('won ~ x', d, family='logit')", 'is family="binomial"'),
        ("rg.glm('y ~ x', d, family='normal')", 'Write "gaussian"'),
        ("rg.lasso('y ~ x', d).predict(d)", "best() or .model(lam)"),
        ("rg.lasso('y ~ x', d).model(0.1).aic", "path.cross_validate()"),
        ("rg.lmer('y ~ x + (1 | k)', d).deviance", "Use glance()"),
        ("rg.loess('y ~ x', d).r_squared", "Use score()"),
        ("rg.gam('y ~ s(x)', d).wild_test('x')", "Use lm()"),
        ("rg.rlm('y ~ x', d).hatvalues()", "Use lm() of the same formula"),
        ("rg.rlm('y ~ x', d).predict(d, interval='prediction')", "rq() at a low and a high tau"),
        ("rg.rq('y ~ x', d).drop1()", "Use anova()"),
        ("rg.rq('y ~ x', d).cross_validate()", "folds=10 to cross-validate"),
    ],
)
def test_the_hint_names_the_cure(call, hint):
    with pytest.raises(rg.RegressError, match=re.escape(hint)):
        eval(call, {"rg": rg, "d": DATA, "fit": FIT})


def test_a_pointer_is_no_alias():
    assert not hasattr(FIT, "params")


def test_a_title_is_suspected_only_where_there_may_be_one():
    with pytest.raises(rg.DataError, match=r"The data have 'x'\.\n"):
        FIT.predict({"x": [1]})
    with pytest.raises(rg.RegressError, match="skiprows"):
        rg.lm("y ~ x", {"Sales by region": [1]})
