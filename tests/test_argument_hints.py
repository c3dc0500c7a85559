"""Other tools' arguments and names get our spelling."""

import inspect
import pickle

import pytest

import regress as rg

AUTO = rg.datasets.load("Auto")
FIT = rg.lm("mpg ~ weight + C(origin)", AUTO)


@pytest.mark.parametrize(
    ("call", "cure"),
    [
        (lambda: rg.glm("mpg ~ year", AUTO, family="poisson", offset=1), r"offset\(log"),
        (lambda: rg.lm("mpg ~ year", AUTO, cluster="origin"), r"vcov=rg.cluster"),
        (lambda: rg.lmer("mpg ~ year", AUTO, groups="origin"), r"\(1 \| g\)"),
        (lambda: rg.glm("mpg ~ year", AUTO), 'needs .family.*family="binomial"'),
        (lambda: rg.glm("mpg ~ year", AUTO, "poisson"), "by name: 'family'"),
        (lambda: rg.lm("mpg ~ year", AUTO, wieghts="year"), "Did you mean 'weights'"),
        (lambda: FIT.summary(cov_type="HC1"), 'vcov="HC1"'),
        (lambda: FIT.means("origin", type="response"), "response's scale"),
        (lambda: FIT.confint(alpha=0.05), "level=, the coverage"),
        (lambda: FIT.rstudent(model=1), "takes none"),
        (lambda: FIT.anova().to_latex(index=False), "pd.DataFrame"),
        (lambda: rg.plots.coefficients(FIT, ci_level=0.9), "level="),
    ],
)
def test_an_argument_of_another_tool(call, cure):
    with pytest.raises(rg.RegressError, match=cure) as caught:
        call()
    assert isinstance(caught.value, TypeError)


@pytest.mark.parametrize("name", ["aov", "feols", "ols", "OLS"])
def test_a_function_of_another_tool(name):
    with pytest.raises(rg.RegressError, match=r"Use rg\.lm\("):
        getattr(rg, name)
    assert not hasattr(rg, name)


def test_every_public_function_has_hints_and_can_be_pickled():
    public = [getattr(module, name) for module in (rg, rg.plots) for name in module.__all__]
    for function in filter(inspect.isfunction, public):
        assert pickle.loads(pickle.dumps(function)) is function
        with pytest.raises(rg.RegressError, match="no argument 'zzz'"):
            function(zzz=1)


def test_a_type_error_from_within_is_left_alone():
    def statistic(model):
        raise TypeError("of its own")

    with pytest.raises(TypeError, match="of its own"):
        FIT.bootstrap(statistic=statistic)


def test_a_formula_sees_its_callers_names_and_none_of_the_wrappers():
    options = args = 2  # noqa: F841
    fit = rg.lm("mpg ~ I(weight * options)", AUTO).update(". ~ . + I(year * args)")
    plain = rg.lm("mpg ~ weight + year", AUTO)
    assert fit.coef.to_numpy()[1:] * 2 == pytest.approx(plain.coef.to_numpy()[1:])
