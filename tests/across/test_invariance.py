"""No answer depends on units, origin, the order of the rows, or which path their number takes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.across.thresholds import lowered
from tests.simulate import mixed, outcomes

MODELS = {
    "lm": "rg.lm('y ~ x * g + I(x^2) + ns(z, 3) + C(k)', d, weights='w')",
    "ivreg": "rg.ivreg('y ~ x + g + z + C(k) | I(x + u * unit) + g + z + C(k)', d)",
    "glm": "rg.glm('won ~ x * g + ns(z, 3) + C(k)', d, family='binomial', weights='w', tol=1e-14)",
    "Firth": "rg.glm('won ~ x * g + ns(z, 3) + C(k)', d, family='binomial', firth=True)",
    "absorbing": "rg.lm('y ~ x + g * z + C(k) | firm + batch', d, weights='w')",
    "multinom": "rg.multinom('I((y > 5) + (y > 7)) ~ x * g + ns(z, 3) + C(k)', d, weights='w / 2')",
    "polr": "rg.polr('I((y > 5) + (y > 7)) ~ x * g + ns(z, 3) + C(k)', d, weights='w / 2')",
    "rlm": "rg.rlm('y ~ x * g + ns(z, 3) + C(k)', d, weights='w')",
    "rq": "rg.rq('y ~ x * g + ns(z, 3) + C(k)', d, weights='w', tau=0.3)",
}
# What each call gives that units and origin cannot touch. `unit` undoes those of x.
EVERY_MODEL = [
    "fit.predict(d, se_fit=True).sort_index()",
    "fit.predict(d, se_fit=True, vcov='HC1').sort_index()",
    "fit.predict(d, se_fit=True, vcov=rg.cluster('firm')).sort_index()",
    "fit.predict(d, se_fit=True, vcov=rg.cluster('firm', 'batch')).sort_index()",
    "fit.residuals.sort_index()",
    "fit.glance()",
    "fit.anova().table",
    "fit.anova(type=2, vcov='HC1').table.iloc[2:]",
    "fit.test('C(k)', vcov=rg.cluster('firm')).statistic",
    "fit.means('g')",
    "fit.pairwise('g', vcov='HC1')",
    "fit.slopes('x')[['Estimate', 'Std. Error']] * unit",
    "fit.slopes('z')",
    "fit.average_effects('x')[['Estimate', 'Std. Error']] * unit",
    "fit.average_effects(['z', 'g'])",
]
SINGLE_STAGE = [
    "fit.predict(d, se_fit=True, vcov='HC3').sort_index()",
    "fit.drop1().table.iloc[2:]",
    "fit.add1('u + h').table",
    "fit.augment().iloc[:, -4:].sort_index()",
    "fit.dffits().sort_index()",
    "fit.vif().loc['C(k)']",
    "fit.cross_validate(folds='batch').deviance",
    "rg.anova(fit.update('. ~ . - C(k)'), fit).table",
]
CALLS = {
    "lm": [
        *EVERY_MODEL,
        *SINGLE_STAGE,
        "fit.breusch_pagan().statistic",
        "fit.reset_test().statistic",
    ],
    "ivreg": [*EVERY_MODEL, "fit.summary(vcov='HC1').diagnostics"],
    "glm": [*EVERY_MODEL, *SINGLE_STAGE, "fit.confint('x:g') * unit"],
    **{
        name: [
            *(call for call in EVERY_MODEL if "pairwise" not in call and "'batch'" not in call),
            "fit.drop1().table.iloc[2:]",
            "fit.score()",
        ]
        for name in ("multinom", "polr")
    },
    "Firth": [
        *(call for call in EVERY_MODEL if "anova()" not in call),
        "fit.anova().table.drop(columns='Resid. Dev')",  # units add a constant to the penalty
        "fit.drop1().table.iloc[2:, -2:]",
        "fit.p_values.filter(like='x')",
        "fit.confint('x:g') * unit",
    ],
    "rlm": EVERY_MODEL,
    "rq": EVERY_MODEL,
    "absorbing": [
        *(call for call in EVERY_MODEL if "se_fit" not in call and "means" not in call),
        "fit.predict(d).sort_index()",
        "fit.drop1().table",
    ],
}
# Each makes small data take the path of large data.
PATHS = {
    "small": [],
    "cross-products": ["cross-products", "sandwiches of raw columns", "sparse sums"],
    "blocks": ["blocks"],
    "slots": ["wide terms", "sandwiches of raw columns"],
    "threads": ["threads"],
}
DATA = (
    outcomes(600)
    .eval("x = floor(x * 64) / 64")
    .assign(firm=lambda d: d.index % 40, batch=lambda d: d.index // 20)
)


def answers(model, data, unit=1):
    scope = {"rg": rg, "d": data, "unit": unit}
    scope["fit"] = eval(MODELS[model], scope)
    return {call: np.asarray(eval(call, scope), float) for call in CALLS[model]}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return request.param, answers(request.param, DATA)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    ("unit", "origin"), [(1, 0), (2.0**-40, 0), (2.0**40, 0), (1, 2000), (1, -5)]
)
def test_every_call(model, path, unit, origin):
    name, expected = model
    moved = DATA.assign(x=DATA.x * unit + origin).sample(frac=1, random_state=0)
    with lowered(PATHS[path]):
        found = answers(name, moved, unit)
    for call, wanted in expected.items():
        assert_allclose(found[call], wanted, rtol=2e-6, atol=1e-7, err_msg=call)


@pytest.mark.parametrize("kind", ["HC1", "HC3", rg.cluster("firm")])
def test_robust_errors_of_raw_powers_beside_a_wide_factor(kind):
    data = mixed(20_000).assign(year=lambda d: 2000 + d.index % 21, firm=lambda d: d.index // 50)
    fits = (
        rg.lm("y ~ C(k) + poly(year, 4, raw = TRUE)", each, vcov=kind)
        for each in (data, data.eval("year = year - 2010"))
    )
    assert_allclose(*(fit.se.iloc[-1] for fit in fits), rtol=1e-3)


def test_the_slope_of_a_daily_cycle_in_epoch_seconds():
    t = 1.7e9 + np.random.default_rng(0).uniform(0, 3e7, 500)
    angle = 2 * np.pi * t / 86400
    fit = rg.lm("y ~ sin(2 * pi * t / 86400)", {"t": t, "y": np.sin(angle) + np.cos(t)})
    expected = fit.coef.iloc[1] * np.cos(angle) * 2 * np.pi / 86400
    assert_allclose(fit.slopes("t", at={"t": t[:20]})["Estimate"], expected[:20], rtol=1e-5)
    assert_allclose(fit.average_effects("t")["Estimate"], expected.mean(), rtol=1e-5)
