"""What to use in place of a name that a model, or the package, does not have."""

from collections.abc import Iterable, Mapping

from regress.errors import RegressError, suggestion

# Our spelling, and the names of statsmodels, pyfixest, scikit-learn and R.
_HABITS = {
    "coef": "params coef_ coefficients coefs beta",
    'coef["(Intercept)"]': "intercept_ intercept",
    "se": "bse std_errors stderr",
    "p_values": "pvalues pvalue p_value",
    "summary().coefficients": "tvalues tstat coeftable coeftest",
    "summary()": "summary2",
    "summary().f_test": "fvalue f_pvalue",
    "residuals": "resid resids resid_deviance",
    "pearson_residuals": "resid_pearson",
    "response_residuals": "resid_response",
    "fitted": "fittedvalues fitted_values mu",
    "r_squared": "rsquared r2",
    "adj_r_squared": "rsquared_adj",
    "confint()": "conf_int",
    "vcov()": "cov_params",
    "loglik": "llf logLik",
    "df_residual": "df_resid",
    "rss": "ssr",
    "test()": "f_test t_test wald_test linearHypothesis",
    "predict(interval=)": "get_prediction",
    "predict()": "predict_proba",
    "augment()": "get_influence",
    "average_effects()": "get_margeff avg_slopes",
    "means()": "emmeans",
    "update(vcov=)": "get_robustcov_results",
    "absorbed": "fixef",
}
_OURS = {habit: ours for ours, habits in _HABITS.items() for habit in habits.split()}
# Which models have a call, for those that give no reason of their own to lack it.
_ELSEWHERE = {
    "wild_test": "it is for least squares. Use lm().",
    "treatment_effects": "it needs a sunab() term. Use lm(), glm() or ivreg().",
    **dict.fromkeys(
        ["family", "link", "theta", "dispersion", "deviance", "null_deviance"],
        "it belongs to a family of glm(). Use glance() for this model's measures.",
    ),
    **dict.fromkeys(
        ["pearson_residuals", "response_residuals", "working_residuals"],
        "they belong to a family of glm(). Use augment() for this model's results by row.",
    ),
}
_FUNCTIONS = {
    "rg.lm(formula, data)": "ols wls linearregression lm_robust",
    "rg.lm(formula, data).anova()": "aov anova_lm",
    'rg.lm("y ~ x | firm + year", data)': "feols felm plm panelols reghdfe",
    'rg.glm("y ~ x | firm + year", data, family="poisson")': "fepois feglm",
    'rg.glm(formula, data, family="binomial")': "logit logistic logisticregression",
    'rg.glm(formula, data, family="binomial", link="probit")': "probit",
    'rg.glm(formula, data, family="poisson")': "poisson",
    'rg.glm(formula, data, family="negative.binomial")': "glm_nb negativebinomial fenegbin",
    'rg.ivreg("y ~ x | z", data)': "iv2sls tsls iv_robust",
    'rg.lmer("y ~ x + (1 | g)", data)': "mixedlm lme",
    "rg.lasso, rg.ridge or rg.elastic_net": "glmnet cv_glmnet elasticnet",
    "rg.compare(fits)": "etable stargazer modelsummary summary_col esttab texreg",
    "rg.plots.coefficients(fit)": "coefplot iplot forest",
    "rg.step(fit)": "stepaic",
    "rg.subsets(formula, data)": "regsubsets",
    "fit.means(factor)": "emmeans lsmeans",
    "fit.pairwise(factor)": "tukeyhsd pairwise_tukeyhsd",
    "fit.average_effects()": "margins avg_slopes",
    "fit.test(hypothesis)": "linearhypothesis wald",
    'fit.summary(vcov="HC1")': "coeftest",
    **{
        f"fit.{name}()": name
        for name in ["summary", "predict", "confint", "tidy", "glance", "vif", "update"]
    },
}


class NotOffered(RegressError, AttributeError):
    """A model, or the package, has no such attribute."""


def not_exported(name: str, offered: Iterable[str]) -> NotOffered:
    """Return the error for a name that the package lacks."""
    ours = [ours for ours, habits in _FUNCTIONS.items() if name.lower() in habits.split()]
    hint = f" Use {ours[0]}." if ours else suggestion(name, offered)
    return NotOffered(f"module 'regress' has no attribute {name!r}.{hint}")


def not_offered(
    name: str, function: str, offered: Iterable[str], reasons: Mapping[str, str]
) -> NotOffered:
    """Return the error for an attribute that a model from `function` lacks, for some `reasons`."""
    lacks, known = f"a model from {function}() has no {name!r}", [*offered]
    if name == "fit":
        return NotOffered(
            f"{lacks}: it is fitted already. Go on with .summary(), or refit with .update()."
        )
    ours = _OURS.get(name, name)
    reasons = {call: why for call, why in _ELSEWHERE.items() if call not in known} | dict(reasons)
    if (attribute := ours.partition("(")[0].partition("[")[0]) in reasons:
        return NotOffered(f"{lacks}: {reasons[attribute]}")
    if ours != name and attribute in known:
        return NotOffered(f"{lacks}. Use .{ours}.")
    return NotOffered(f"{lacks}.{suggestion(name, (each for each in known if each[0] != '_'))}")


def calls_of(*mixins: type) -> list[str]:
    """Return the public names of some mixins."""
    return [name for mixin in mixins for name in vars(mixin) if not name.startswith("_")]
