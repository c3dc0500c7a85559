"""Every public call of a fit, by the kind of answer that it gives and what it needs.

A call is an expression in `fit`, some `new` rows, and `at`, which holds the numeric predictors.
"""

# What an answer depends on, beside the likelihood. Descriptions say which kinds they share.
ESTIMATE = "an estimate"
ERROR = "a standard error"
TEST = "a test or an interval"
AVERAGE = "an average over the rows"
ROWS = "a value for each row, or a count of rows"
WHOLE = "a property of all the columns together"
ORDER = "a result that follows the order of the rows"
KINDS = {ESTIMATE, ERROR, TEST, AVERAGE, ROWS, WHOLE, ORDER}

# What a call needs. Descriptions say which needs they refuse, and in which words.
DATA = "the rows, anywhere"
MEMORY = "the rows in memory"
COLUMNS = "columns that the model does not use"
LEVERAGES = "the leverages"
HAT_MATRIX = "the whole hat matrix"
GRID_EFFECT = "the error of the absorbed effects' average, with equal weights"
ONE_EFFECT = "the error of one absorbed effect"
RESAMPLING = "resampling"


def _without(calls, *words):
    return {call: entry for call, entry in calls.items() if not any(w in call for w in words)}


_MODEL = {
    "fit.coef": (ESTIMATE,),
    "fit.predict(new)": (ESTIMATE,),
    "fit.predict(new, type='link')": (ESTIMATE,),
    "fit.nobs": (ROWS,),
    "fit.fitted": (ROWS, DATA),
    "fit.residuals": (ROWS, DATA),
    "fit.score(new, weights='e')": (ROWS,),
    "fit.absorbed": (WHOLE,),
    "fit.formula": (WHOLE,),
    "fit.model_matrix()": (WHOLE, MEMORY),
}
_INFERENCE = _MODEL | {
    "fit.se": (ERROR,),
    "fit.vcov().pipe(lambda v: v / v.abs() ** 0.5).fillna(0).loc[['x', 'z'], ['x', 'z']]": (ERROR,),
    "fit.p_values": (TEST,),
    "fit.summary().coefficients": (TEST,),
    "fit.confint(method='wald')": (TEST,),
    "fit.tidy().set_index('term')": (TEST,),
    "fit.test('x = z').p_value": (TEST,),
    "fit.estimate('x - z', 'exp(x)')['Estimate']": (ESTIMATE,),
    "fit.estimate('x - z', 'exp(x)')['Std. Error']": (ERROR,),
    "fit.predict(new, se_fit=True)['se.fit']": (ERROR, ONE_EFFECT),
    "fit.predict(new, interval='confidence')": (TEST, ONE_EFFECT),
    "fit.means('g', at=at)['Estimate']": (ESTIMATE, GRID_EFFECT),
    "fit.means('g', at=at)['Std. Error']": (ERROR, GRID_EFFECT),
    "fit.means('g')['Estimate']": (ROWS, GRID_EFFECT),  # at the means of the rows, as in emmeans
    "fit.pairwise('g', at=at)['diff']": (ESTIMATE,),
    "fit.pairwise('g', at=at)": (TEST,),
    "fit.slopes('x', at=at)['Estimate']": (ESTIMATE, ONE_EFFECT),
    "fit.average_effects('z')['Estimate']": (AVERAGE, DATA),
    "fit.average_effects('g')['Estimate']": (AVERAGE, DATA),
    "fit.average_predictions('g')['Estimate']": (AVERAGE, DATA),
    "fit.contrasts('g', 'control', at=at)": (TEST,),
    "fit.df_residual": (ROWS,),
    "fit.augment(new)[['fitted']]": (ESTIMATE,),
    "fit.augment()[['fitted', 'resid']]": (ROWS, MEMORY),
    "fit.summary(vcov='HC1').coefficients": (ROWS, DATA),
    "fit.summary(vcov=rg.cluster('k', 'fold', fix=True)).coefficients": (WHOLE, DATA, COLUMNS),
    "fit.summary(vcov=rg.newey_west(lags=2)).coefficients": (ORDER, MEMORY),
    "fit.update('. ~ . - x').coef": (ESTIMATE, DATA),
    "fit.update(subset='z > 1.5').coef['x']": (ESTIMATE, DATA),
    "fit.without(new.index[:2]).coef['x']": (ROWS, MEMORY),
    "fit.anova().table": (TEST, DATA),
    "fit.anova(type=2).table": (TEST, DATA),
    "rg.anova(fit.update('. ~ . - x'), fit).table.iloc[1, -1]": (TEST, DATA),
    "rg.compare(fit).to_markdown()": (WHOLE,),
    "fit.rank": (WHOLE,),
    "fit.glance()": (WHOLE,),
    "fit.equation()": (WHOLE,),
    "fit.bootstrap(n=4, seed=0).replicates": (ORDER, MEMORY, RESAMPLING),
}
_LIKELIHOOD = _INFERENCE | {
    "[fit.loglik, fit.aic, fit.bic]": (ROWS,),
    "fit.drop1().table.iloc[:, -2:]": (TEST, DATA),
    "fit.add1('I(x^2)').table.iloc[:, -2:]": (TEST, DATA),
    "rg.step(fit).steps": (WHOLE, DATA),
    "fit.vif()": (WHOLE,),
    "fit.hatvalues()": (ROWS, DATA, LEVERAGES),
    "fit.summary(vcov='HC3').coefficients": (ROWS, DATA, LEVERAGES),
    "fit.rstandard()": (ROWS, MEMORY),
    "fit.rstudent()": (ROWS, MEMORY),
    "fit.cooks_distance()": (ROWS, MEMORY),
    "fit.dffits()": (ROWS, MEMORY),
    "fit.dfbetas()": (ROWS, MEMORY),
    "fit.covratio()": (ROWS, MEMORY),
    "fit.outlier_test().iloc[0].abs()": (ROWS, MEMORY),
    "fit.check().table['flagged']": (ORDER, MEMORY),
    "fit.cross_validate(folds='fold').table": (ROWS, MEMORY, COLUMNS, RESAMPLING),
}
_SQUARES = {
    "fit.rss": (ESTIMATE,),
    "[fit.sigma, fit.r_squared, fit.adj_r_squared]": (ROWS,),
    "fit.within_r_squared": (WHOLE,),
    "fit.predict(new, interval='prediction', weights=1)": (TEST, ONE_EFFECT),
}

LM = (
    _LIKELIHOOD
    | _SQUARES
    | {
        "fit.anova(type=3).table": (WHOLE, DATA),
        "fit.breusch_pagan().statistic": (ROWS, MEMORY, HAT_MATRIX),
        "fit.reset_test().statistic": (ROWS, MEMORY),
        "fit.breusch_godfrey().statistic": (ORDER, MEMORY, HAT_MATRIX),
        "fit.durbin_watson().statistic": (ORDER, MEMORY, HAT_MATRIX),
        "fit.update('exp(y) ~ .').boxcox().power": (ROWS, MEMORY, HAT_MATRIX),
    }
)
IVREG = (
    _INFERENCE
    | _SQUARES
    | {
        "fit.summary().diagnostics": (TEST,),
        "fit.effective_f": (TEST, DATA),
        "fit.first_stage()['x'].coef": (ESTIMATE, DATA),
    }
)
GLM = _LIKELIHOOD | {
    "[fit.family, fit.link]": (ESTIMATE,),
    "fit.confint(['x', 'gb', 'gc'])": (TEST, DATA),
    "fit.confint(fit.coef.index[-1])": (TEST, DATA),
    "[fit.deviance, fit.dispersion]": (ROWS,),
    "fit.null_deviance": (WHOLE,),
    "fit.pearson_residuals": (ROWS, DATA),
    "fit.response_residuals": (ROWS, DATA),
    "fit.working_residuals": (ROWS, DATA),
}
_OF_INDEPENDENT_ROWS = "vcov=", "bootstrap", "dfbetas", "covratio", "cross_validate"
LMER = _without(_LIKELIHOOD, *_OF_INDEPENDENT_ROWS) | {
    "fit.variances": (WHOLE,),
    "[fit.sigma, fit.is_singular]": (WHOLE,),
    "fit.random_effects": (WHOLE,),
    "fit.variance_intervals()": (WHOLE,),
    "fit.predict(new, random=False, interval='prediction', weights=1)": (TEST,),
    "fit.predict(new, interval='prediction', weights=1)": (TEST,),
}
GLMER = _without(LMER, "'prediction'", "sigma", "variance_intervals") | {
    "[fit.deviance, fit.is_singular]": (WHOLE,),
    "fit.pearson_residuals": (ROWS, DATA),
}
THETA = GLM | {"1 / fit.theta": (ESTIMATE,)}
GAM = {
    **{call: entry for call, entry in _INFERENCE.items() if "summary(vcov=" not in call},
    "[fit.family, fit.link, str(fit.theta)]": (ESTIMATE,),
    "[fit.loglik, fit.aic, fit.bic, fit.criterion, fit.edf]": (ROWS,),
    "[fit.deviance, fit.null_deviance, fit.dispersion]": (ROWS,),
    "fit.smoothing_parameters ** -0.5": (ESTIMATE,),
    "fit.summary().smooths": (TEST,),
    "fit.concurvity()": (WHOLE,),
    "fit.predict(new, type='terms', se_fit=True)": (ROWS,),
    "fit.slopes('u', at=at).to_numpy()": (TEST,),
    "fit.hatvalues()": (ROWS, DATA),
    "fit.pearson_residuals": (ROWS, DATA),
    "fit.response_residuals": (ROWS, DATA),
    "fit.working_residuals": (ROWS, DATA),
    "fit.check().table['flagged']": (ROWS, MEMORY),
    "fit.cross_validate(folds='fold').table": (ROWS, MEMORY, COLUMNS),
}


_INFLUENCE = "hatvalues", "HC3", "rstandard", "rstudent", "cooks", "dffits", "dfbetas", "covratio"
FIRTH = _without(GLM, "rg.anova")
_LOSS = _INFERENCE | {
    "fit.cross_validate(folds='fold').table": (ROWS, MEMORY, COLUMNS),
}
RLM = _LOSS | {"fit.sigma": (ROWS,), "fit.robustness_weights": (ROWS, DATA)}
RQ = _LOSS | {"[fit.loss, fit.tau]": (ROWS,)}
POLR = _without(_LIKELIHOOD, *_INFLUENCE, "outlier", "vif", "equation", "augment", "check") | {
    "fit.deviance": (ESTIMATE,),
    "fit.predict(new, type='class')": (ESTIMATE,),
    "fit.augment(new)[['fitted_1']]": (ESTIMATE,),
    "fit.augment()[['fitted_0', 'fitted_2']]": (ROWS, MEMORY),
    "fit.confint('x', method='profile')": (TEST, DATA),
    "fit.confint(fit.coef.index[-1], method='profile')": (TEST, DATA),
    "fit.tidy(exponentiate=True).set_index('term')": (TEST,),
    "fit.check().table['flagged']": (WHOLE, DATA),
    "fit.confusion()": (AVERAGE, DATA),
    "fit.score().iloc[:, :4]": (AVERAGE, DATA),
}
# Each term has a coefficient in each equation.
MULTINOM = {
    call.replace("x = z", "1:x = 2:z")
    .replace("'x - z', 'exp(x)'", "'1:x - 2:z', 'exp(1:x)'")
    .replace("['x', 'z']", "['1:x', '2:z']")
    .replace("coef['x']", "coef['2:x']"): entry
    for call, entry in POLR.items()
}
PENALIZED = _MODEL | {
    "[fit.lam, fit.family]": (ESTIMATE,),
    "fit.deviance": (ROWS,),
    "fit.tidy().set_index('term')": (ESTIMATE,),
    "fit.augment(new)[['fitted']]": (ESTIMATE,),
    "fit.glance()": (WHOLE,),
    "fit.equation()": (WHOLE,),
}
PATH = {
    "fit.lambdas[:5]": (ESTIMATE,),
    "len(fit.lambdas)": (ROWS,),
    "fit.model(fit.lambdas[4]).predict(new)": (ESTIMATE,),
    "fit.coef.iloc[:5, :5].to_numpy()": (ESTIMATE,),
    "fit.table[['deviance', 'explained']].to_numpy()": (ROWS,),
    "fit.cross_validate(folds='fold').table.to_numpy()": (ROWS, DATA, COLUMNS),
    "fit.best('1se', folds='fold').lam": (ROWS, DATA, COLUMNS),
}
