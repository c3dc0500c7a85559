"""What to use in place of an attribute that a model does not have."""

from collections.abc import Iterable, Mapping

from regress.errors import RegressError, suggestion

# The names of statsmodels, pyfixest, scikit-learn and R.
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
_POINTERS = {habit: ours for ours, habits in _HABITS.items() for habit in habits.split()}


class NotOffered(RegressError, AttributeError):
    """A model has no such attribute."""


def not_offered(
    name: str, function: str, offered: Iterable[str], reasons: Mapping[str, str]
) -> NotOffered:
    """Return the error for an attribute that a model from `function` lacks, for some `reasons`."""
    lacks, known = f"a model from {function}() has no {name!r}", [*offered]
    if name == "fit":
        return NotOffered(
            f"{lacks}: it is fitted already. Go on with .summary(), or refit with .update()."
        )
    ours = _POINTERS.get(name, name)
    if (attribute := ours.partition("(")[0].partition("[")[0]) in reasons:
        return NotOffered(f"{lacks}: {reasons[attribute]}")
    if ours != name and attribute in known:
        return NotOffered(f"{lacks}. Use .{ours}.")
    return NotOffered(f"{lacks}.{suggestion(name, (each for each in known if each[0] != '_'))}")


def calls_of(*mixins: type) -> list[str]:
    """Return the public names of some mixins."""
    return [name for mixin in mixins for name in vars(mixin) if not name.startswith("_")]
