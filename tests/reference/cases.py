"""Questions on the bundled data, each in Python and in R."""

from pathlib import Path

from tests.reference.oracle import Case

ANSWERS = Path(__file__).with_name("answers.json")


def model(data, formula, questions, python="", r=""):
    """A case with one model called `fit`. The tests supply `method`."""
    setup = (
        f"fit = rg.lm({formula!r}, data, method=method{python})",
        f"fit <- lm({formula}, data{r})",
    )
    return Case(data, setup, questions)


CORE = {
    "fit": "shown(fit)",
    "fit.summary()": "shown(summary(fit))",
    "fit.anova()": "shown(anova(fit))",
    "fit.coef": "coef(fit)",
    "fit.summary().coefficients['Std. Error']": "coef(summary(fit))[, 2]",
    "[fit.sigma, fit.r_squared, fit.adj_r_squared]": "with(summary(fit), c(sigma, r.squared, adj.r.squared))",
    "[fit.loglik, fit.aic, fit.bic, fit.nobs]": "c(logLik(fit), AIC(fit), BIC(fit), nobs(fit))",
    "fit.residuals.head(3)": "head(residuals(fit), 3)",
    "fit.confint(level=0.99).tail(2)": "tail(confint(fit, level = 0.99), 2)",
    "fit.predict(data.loc[fit.fitted.index[:2]], interval='confidence')":
        "predict(fit, data, interval = 'confidence')[names(fitted(fit))[1:2], ]",
}  # fmt: skip

FORMULAS = {
    "Auto": [
        "mpg ~ horsepower + I(horsepower^2) + factor(origin)",
        "log(mpg) ~ poly(weight, 3) * ordered(origin)",
        "mpg ~ poly(weight, year, degree = 2)",
        "mpg ~ poly(acceleration, 3, raw = TRUE) - 1",
        "mpg ~ . - name - year",
        "mpg ~ (weight + year + acceleration)^2",
        "mpg ~ scale(weight) + offset(year/2) + round(acceleration/7, 1)",
        "mpg ~ I(year%%2 == 0) + I(cylinders %in% 4:6) + pmin(weight, 3000)",
        "mpg ~ ifelse(year > median(year), 'late', 'early') + log(weight, 10)",
        "mpg ~ cut(weight, quantile(weight), include.lowest = TRUE)",
        "mpg ~ cut(year, c(-Inf, 75, Inf), right = FALSE) + cut(weight, 3)",
        "mpg ~ factor(origin, labels = c('US', 'EU', 'JP')) + I(2 * weight) + weight",
    ],
    "Credit": [
        "balance ~ ethnicity * student",
        "balance ~ student/income",
        "balance ~ 0 + gender + income %in% gender + ethnicity",
        "balance ~ C(ethnicity, sum) + C(gender, helmert) + relevel(student, 'Yes')",
        "balance ~ C(ethnicity, base = 2) + as.numeric(married)",
        "balance ~ gender:married",
        "balance ~ as.numeric(as.character(factor(education))) + I(age/sum(age))",
        "income ~ 1",
    ],
    "Carseats": [
        "Sales ~ interaction(US, Urban) + as.integer(Price/7) + unclass(ShelveLoc)",
        "Sales ~ interaction(US, Education > 12, sep = '_', lex.order = TRUE) + paste(Urban, ShelveLoc)",
        "Sales ~ asin(Age/80) + acos(Price/200) + atan(Income/50) + asinh(Advertising)",
        "Sales ~ qlogis(Age/90) + plogis(Price, 100, 10) + stats::poly(Income, 2) + splines::ns(CompPrice, 2)",
        "Sales ~ factor(Education, exclude = 10:11) + cut(Age, 3, labels = FALSE) + scale(Price, FALSE)",
        "Sales ~ ns(Advertising, 4) + cut(Education, c(10, 13, 18), right = FALSE, include.lowest = TRUE) + I(Age %in% seq(30, 60, 3))",
        "Sales ~ bs(pmin(Advertising, 10), df = 7)",
        "Sales ~ C(ShelveLoc, contr.treatment(3, base = 2)) + cut(Income, c(0, 50.55, 200), dig.lab = 2)",
        "Sales ~ factor(ShelveLoc, labels = 'L') + round(Price, -1) + bs(Age, df = 4, intercept = TRUE) - 1",
    ],
    "Hitters": [
        "Salary ~ Hits + Division + I(CRBI/Years)",
        "Hits ~ is.na(Salary) + log(AtBat, Years + 1) + paste0(League, '-', 1) + relevel(Division, 2)",
        "Hits ~ cut(Years, seq(0, 24, length.out = 4), labels = c('new', 'mid', 'old')) + I(Runs * as.numeric('0x10'))",
    ],
    "Wage": [
        "wage ~ bs(age, df = 6) + education",
        "wage ~ bs(age, knots = c(30, 50), degree = 1) + ns(year, 3)",
        "wage ~ ns(age, knots = c(30, 50), Boundary.knots = c(25, 65))",
    ],
}

CASES = [model(data, formula, CORE) for data, formulas in FORMULAS.items() for formula in formulas]
CASES += [
    model("Auto", "mpg ~ weight", CORE, ", weights='1/weight'", ", weights = 1/weight"),
    model("Auto", "mpg ~ weight", CORE, ", weights='year - 70'", ", weights = year - 70"),
    model("Auto", "mpg ~ weight", CORE, ", subset='cylinders == 3'", ", subset = cylinders == 3"),
    model("Auto", "mpg ~ weight:factor(origin)", CORE, ", hierarchy='off'"),
    *(
        model("Carseats", "Sales ~ Price * ShelveLoc", CORE, f", contrasts={{'ShelveLoc': '{name}'}}", f", contrasts = list(ShelveLoc = '{name}')")
        for name in ("contr.sum", "contr.helmert", "contr.poly", "contr.SAS")
    ),
    model(
        "Boston",
        "medv ~ lstat + age",
        {
            "fit.vcov()": "vcov(fit)",
            "fit.model_matrix().head(2)": "head(model.matrix(fit), 2)",
            "fit.predict(data.head(3), interval='prediction')": "predict(fit, head(data, 3), interval = 'prediction')",
            "fit.predict(data.head(3), se_fit=True)['se.fit']": "predict(fit, head(data, 3), se.fit = TRUE)$se.fit",
            "fit.update('. ~ rm * . - age:rm').coef": "coef(update(fit, . ~ rm * . - age:rm))",
            "rg.anova(fit.update('. ~ lstat'), fit, rg.lm('medv ~ .', data))":
                "shown(anova(update(fit, . ~ lstat), fit, lm(medv ~ ., data)))",
        },
    ),
    model(
        "Wage",
        "wage ~ ns(age, 4) + bs(year, 4)",
        {"fit.predict({'age': [5, 99], 'year': [2001, 2012]})": "predict(fit, data.frame(age = c(5, 99), year = c(2001, 2012)))"},
    ),
]  # fmt: skip

INFERENCE = {
    "fit.anova(type=2)": "shown(Anova(fit))",
    "fit.anova(type=3).table": "Anova(update(fit, contrasts = lapply(fit$contrasts, function(x) 'contr.sum')), type = 3)",
    "fit.drop1()": "shown(drop1(fit, test = 'F'))",
    "fit.predict(type='terms').head(2)": "head(predict(fit, type = 'terms'), 2)",
    **{f"np.diag(fit.vcov('HC{i}'))": f"diag(vcovHC(fit, 'HC{i}'))" for i in range(4)},
    "np.diag(fit.vcov(rg.newey_west(lags=5)))": "diag(NeweyWest(fit, 5, prewhite = FALSE))",
    "np.diag(fit.vcov(rg.newey_west()))": "diag(NeweyWest(fit, floor(4 * 4^(2/9)), prewhite = FALSE))",
    "np.diag(fit.vcov(rg.cluster('Age', 'Education')))": "diag(vcovCL(fit, ~ Age + Education, type = 'HC1'))",
    "fit.summary(vcov='HC3').f_test.statistic": "waldtest(fit, . ~ 1, vcov = vcovHC(fit))$F[2]",
    **{
        f"fit.{name.replace('.', '_')}().head(3)": f"head({name}(fit), 3)"
        for name in (
            "hatvalues",
            "rstandard",
            "rstudent",
            "cooks.distance",
            "dffits",
            "dfbetas",
            "covratio",
        )
    },
    "fit.vif()['VIF']": "vif(fit)[, 1]",
    "fit.tidy(conf_int=True).iloc[:, 1:].to_numpy()": "tidy(fit, conf.int = TRUE)[-1]",
    "fit.glance().to_numpy()": "glance(fit)",
    "fit.augment().iloc[:2, -6:].to_numpy()": "augment(fit)[1:2, c('.fitted', '.resid', '.hat', '.sigma', '.cooksd', '.std.resid')]",
}
INSTRUMENTS = {
    "fit.summary()": "shown(summary(fit))",
    # The last row is Hansen's J here, and Sargan's test in R.
    "fit.summary(vcov='HC1').diagnostics[:-1]": "head(summary(fit, vcov = function(x) vcovHC(x, type = 'HC1'))$diagnostics, -1)",
    "fit.vcov('HC3')": "vcovHC(fit, type = 'HC3')",
    "fit.vcov(rg.cluster('year'))": "vcovCL(fit, ~ year, type = 'HC1')",
    "fit.predict(data.head(2), interval='confidence')": "predict(fit, head(data, 2), interval = 'confidence', df = df.residual(fit))",
}


def instrumented(formula, python="", r=""):
    setup = (
        f"fit = rg.ivreg({formula!r}, data, method=method{python})",
        f"fit <- ivreg({formula}, data = data{r})",
    )
    return Case("Auto", setup, INSTRUMENTS)


CASES += [
    model("Carseats", "Sales ~ Price * ShelveLoc + US * Urban", INFERENCE),
    model(
        "Carseats",
        "Sales ~ poly(Price, 2) * US + ShelveLoc",
        INFERENCE,
        ", weights='Income'",
        ", weights = Income",
    ),
    model(
        "Auto",
        "mpg ~ factor(cylinders) * factor(origin) + weight",
        {
            "fit.anova(type=2).table": "Anova(fit)",
            "fit.drop1('factor(origin) + weight').table": "drop1(fit, ~ factor(origin) + weight, test = 'F')",
        },
    ),
    model(
        "Boston",
        "medv ~ lstat + rm + age",
        {
            "fit.test('2 rm - lstat = 10', 'age')": "shown(linearHypothesis(fit, c('2 rm - lstat = 10', 'age')))",
            "fit.test('(Intercept) = -rm', vcov='HC1').table": "linearHypothesis(fit, '(Intercept) = -rm', white.adjust = 'hc1')",
            "fit.add1('~ .^2 + poly(dis, 2)')": "shown(add1(fit, ~ .^2 + poly(dis, 2), test = 'F'))",
            "str(fit.breusch_pagan()).replace(fit.formula, 'fit')": "shown(bptest(fit))",
            "str(fit.reset_test()).replace(fit.formula, 'fit')": "shown(resettest(fit))",
            "str(fit.breusch_godfrey(order=3)).replace(fit.formula, 'fit')": "shown(bgtest(fit, 3))",
            "fit.outlier_test().to_numpy()": "with(outlierTest(fit), cbind(rstudent, p, bonf.p))",
            "round(fit.boxcox().power, 3)": "round(powerTransform(fit)$lambda, 3)",
            "rg.step(fit, scope='~ .^2 + crim + zn').coef": "coef(step(fit, ~ .^2 + crim + zn, trace = 0))",
            "rg.step(fit, scope='~ .^2 + crim').steps.iloc[:, 1:].to_numpy()": "step(fit, ~ .^2 + crim, trace = 0)$anova[-1]",
        },
    ),
    *(
        model(
            "Credit",
            "balance ~ income + student",
            {
                f"round(fit.durbin_watson(alternative='{side}').p_value, 6)": f"round(dwtest(fit, alternative = '{side}')$p.value, 6)"
                for side in ("greater", "less", "two.sided")
            },
            f", subset='age > {age}'",
            f"[data$age > {age}, ]",
        )
        for age in (30, 80)
    ),
    model(
        "Wage",
        "wage ~ maritl",
        {
            "fit.pairwise('maritl', level=0.9).iloc[:, :4].round(2)": "round(TukeyHSD(aov(fit), conf.level = 0.9)[[1]], 2)"
        },
    ),
    model(
        "Carseats",
        "Sales ~ ShelveLoc * (US + log(Price)) + poly(Age, 2)",
        {
            "fit.means('ShelveLoc', by='US').to_numpy()": "unname(as.matrix(confint(emmeans(fit, 'ShelveLoc', by = 'US'))[c(3, 4, 6, 7)]))",
            "fit.pairwise('ShelveLoc', at={'Price': 90})[['diff', 'se']].to_numpy()": "with(summary(pairs(emmeans(fit, 'ShelveLoc', at = list(Price = 90)))), cbind(-estimate, SE))",
            "fit.estimate('exp(log(Price)) / USYes').iloc[0, :2].to_numpy()": "unlist(deltaMethod(fit, 'exp(b5) / b4', parameterNames = paste0('b', 1:11))[1:2])",
            "fit.anova(type=2, vcov='HC3').table": "Anova(fit, white.adjust = 'hc3')",
            "fit.anova(type=3, vcov='HC3').table": "Anova(update(fit, contrasts = list(ShelveLoc = 'contr.sum', US = 'contr.sum')), type = 3, white.adjust = 'hc3')",
            "fit.predict(type='terms', se_fit=True)['se.fit'].head(2)": "head(predict(fit, type = 'terms', se.fit = TRUE)$se.fit, 2)",
            "fit.predict(type='terms', interval='confidence')['lwr'].head(2)": "head(predict(fit, type = 'terms', interval = 'confidence')$lwr, 2)",
            "fit.predict(type='terms', interval='confidence')['upr'].head(2)": "head(predict(fit, type = 'terms', interval = 'confidence')$upr, 2)",
            "fit.test('USYes * 2 + ShelveLocGood / 4 = 1').statistic": "linearHypothesis(fit, '2 USYes + 0.25 ShelveLocGood = 1')$F[2]",
            **{
                f"fit.pairwise('ShelveLoc', by='US', at={{'Price': 300}}, adjust='{name}')[['p adj', 'upr']].to_numpy()": f"with(summary(pairs(emmeans(fit, 'ShelveLoc', by = 'US', at = list(Price = 300))), adjust = '{name}', infer = TRUE), cbind(p.value, -lower.CL, deparse.level = 0))"
                for name in ("bonferroni", "sidak", "holm")
            },
            "fit.test('USYes = ShelveLocGood = 2').statistic": "linearHypothesis(fit, c('USYes = 2', 'ShelveLocGood = 2'))$F[2]",
            "rg.anova(fit)": "shown(anova(fit))",
            "rg.anova(fit.update('. ~ US + ShelveLoc'), fit, vcov='HC1').table": "waldtest(update(fit, . ~ US + ShelveLoc), fit, vcov = vcovHC(fit, 'HC1'))",
        },
    ),
    instrumented("mpg ~ horsepower + year | displacement + cylinders + year"),
    instrumented(
        "log(mpg) ~ factor(origin) | horsepower + weight | displacement + cylinders + acceleration"
    ),
    instrumented(
        "mpg ~ horsepower + year | . - horsepower + weight",
        ", weights='1/weight'",
        ", weights = 1/weight",
    ),
    instrumented("mpg ~ 0 + horsepower + year | 0 + weight + displacement + year"),
]


def generalized(data, formula, family, questions, link=None):
    in_r = (
        "MASS::glm.nb({}, data)"
        if "negative" in family
        else f"glm({{}}, {family}({repr(link) if link else ''}), data)"
    )
    setup = f"fit = rg.glm({formula!r}, data, family={family!r}, link={link!r}, method=method)"
    return Case(data, (setup, f"fit <- {in_r.format(formula)}"), questions)


def after_glm(test):
    return {
        "fit": "shown(fit)",
        "fit.summary()": "shown(summary(fit))",
        "fit.anova()": "shown(anova(fit))",
        "fit.anova(type=2)": "shown(Anova(fit))",
        "fit.anova(type=3)": "shown(Anova(update(fit, contrasts = lapply(fit$contrasts, function(x) 'contr.sum')), type = 3))",
        "fit.drop1()": f"shown(drop1(fit, test = '{test}'))",
        "fit.add1('Income + Urban')": f"shown(add1(fit, ~ . + Income + Urban, test = '{test}'))",
        "rg.anova(fit.update('. ~ . - Age'), fit)": "shown(anova(update(fit, . ~ . - Age), fit))",
        "fit.glance().to_numpy()": "glance(fit)",
        "fit.dispersion": "summary(fit)$dispersion",
        "fit.pearson_residuals.head(3)": "head(residuals(fit, 'pearson'), 3)",
        "fit.working_residuals.head(3)": "head(residuals(fit, 'working'), 3)",
        "fit.predict(type='terms').head(2)": "head(predict(fit, type = 'terms'), 2)",
        "np.diag(fit.vcov(rg.cluster('Education')))": "diag(vcovCL(fit, ~ Education))",
        "np.diag(fit.vcov('HC3'))": "diag(vcovHC(fit))",
        "fit.test('Price = Age').statistic": "linearHypothesis(fit, 'Price = Age')$Chisq[2]",
        "fit.tidy().assign(estimate=np.exp(fit.coef.to_numpy())).iloc[:, 1:].to_numpy()": (
            "tidy(fit, exponentiate = TRUE)[-1]"
        ),
        **{
            question: answer
            for question, answer in INFERENCE.items()
            if question.endswith("().head(3)")
        },
    }


RIGHT = "Price * ShelveLoc + Age"
CASES += [
    generalized("Carseats", f"US ~ {RIGHT}", "binomial", after_glm("LRT")),
    generalized(
        "Carseats",
        f"cbind(Advertising, Education) ~ {RIGHT}",
        "binomial",
        after_glm("LRT"),
        "cloglog",
    ),
    generalized(
        "Carseats", f"Advertising ~ {RIGHT} + offset(log(Population))", "poisson", after_glm("LRT")
    ),
    generalized("Carseats", f"Advertising ~ {RIGHT}", "quasipoisson", after_glm("F")),
    generalized("Carseats", f"CompPrice ~ {RIGHT}", "Gamma", after_glm("F")),
    generalized("Carseats", f"Population ~ {RIGHT}", "poisson", {"fit.loglik": "c(logLik(fit))"}),
    generalized(
        "Carseats",
        "US ~ Price * Age",
        "binomial",
        {
            "fit.slopes('Price', at={'Age': 30}).iloc[0, :2].to_numpy().round(7)": "round(unlist(summary(emtrends(fit, ~ Age, 'Price', at = list(Age = 30), regrid = 'response', delta.var = 1e-4))[2:3]), 7)"
        },
    ),
    Case(
        "Carseats",
        (
            "fit = rg.glm('cbind(Advertising, Education) ~ Price', data, family='binomial', weights='Age')",
            "fit <- glm(cbind(Advertising, Education) ~ Price, binomial, data, weights = Age)",
        ),
        {"fit.summary()": "shown(summary(fit))"},
    ),
    generalized(
        "Carseats",
        "I(Sales > 12) ~ 0 + Price + Age",
        "binomial",
        {"fit.summary()": "shown(summary(fit))"},
        "log",
    ),
    generalized("Carseats", f"CompPrice ~ {RIGHT}", "inverse.gaussian", after_glm("F"), "log"),
    generalized("Carseats", f"Sales ~ {RIGHT}", "gaussian", after_glm("F")),
    generalized(
        "Carseats",
        "Population ~ Advertising + US",
        "negative.binomial",
        {
            "fit": "shown(fit)",
            "str(fit.summary()).split('Theta:')[1].split()": "scan(text = sub('.*Theta:', '', paste(shown(summary(fit)), collapse = ' ')), what = '')",
            "fit.drop1()": "shown(drop1(fit, test = 'LRT'))",
            "rg.anova(fit.update('. ~ US'), fit).table['LR stat.'].iloc[1]": "anova(update(fit, . ~ US), fit)[2, 'LR stat.']",
            "fit.rstudent().head(3).round(4)": "round(head(rstudent(fit), 3), 4)",
        },
    ),
]


def absorbing(formula, family=None):
    options = f"family={family!r}, tol=1e-13, " * bool(family)
    python = f"fit = rg.{'glm' if family else 'lm'}({formula!r}, data, {options}method=method)"
    in_r = (
        f"feglm({formula}, data, '{family}', glm.tol = 1e-12,"
        if family
        else f"feols({formula}, data,"
    )
    questions = {
        "fit.coef": "coef(fit)",
        "[fit.nobs, fit.df_residual]": "c(nobs(fit), degrees_freedom(fit, 'resid'))",
    }
    for python_by, r_by in [
        ("'year'", "year"),
        ("'origin'", "origin"),
        ("'year', 'name'", "year + name"),
    ]:
        questions[f"np.diag(fit.vcov(rg.cluster({python_by}))).round(7)"] = (
            f"round(diag(vcov(fit, ~ {r_by}, vcov_fix = FALSE)), 7)"
        )
    if not family:
        questions["[fit.adj_r_squared, fit.within_r_squared]"] = "unname(r2(fit, c('ar2', 'wr2')))"
    return Case("Auto", (python, f"fit <- {in_r} fixef.tol = 1e-10, notes = FALSE)"), questions)


def penalized(response, alpha, family, python="", r="", intercept=True):
    right = "Price + Age + Income + Advertising" + " - 1" * (not intercept)
    formula = f"{response} ~ {right}" + " + offset(Age / 99)" * ("offset" in r)
    setup = (
        f"fit = rg.elastic_net({formula!r}, data, alpha={alpha}, family={family!r}{python})",
        f"x <- model.matrix(~ 0 + {right}, data); given <- list(x, data${response}, family = "
        f"'{family}', alpha = {alpha}, intercept = {str(intercept).upper()}{r}, control = "
        "list(thresh = 1e-26, maxit = 1e8)); fit <- do.call(glmnet, given)",
    )
    folds = "foldid = (seq_len(400) - 1) %% 7 + 1, lambda = fit$lambda[2:9]"
    return Case(
        "Carseats",
        setup,
        {
            "fit.lambdas[1:9]": "fit$lambda[2:9]",
            "fit.coef.iloc[[3, 15], -4:].to_numpy()": "unname(t(as.matrix(fit$beta[, c(4, 16)])))",
            "fit.table['explained'].iloc[[3, 15]]": "fit$dev.ratio[c(4, 16)]",
            "fit.cross_validate(folds=np.arange(400) % 7).table.iloc[1:9].to_numpy()": (
                f"with(do.call(cv.glmnet, c(given, list({folds}))), cbind(cvm, cvsd, deparse.level = 0))"
            ),
        },
    )


CASES += [
    absorbing("mpg ~ log(weight) + horsepower | year + origin"),
    absorbing("mpg ~ log(weight) + i(origin, acceleration, ref = 2) | name"),
    absorbing("cylinders ~ log(weight) | year + origin", "poisson"),
    penalized("Sales", 0.4, "gaussian", ", unpenalized='Age'", ", penalty.factor = c(1, 0, 1, 1)"),
    penalized("Sales", 0.4, "gaussian", ", standardize=False", ", standardize = FALSE"),
    penalized("Sales", 0.4, "gaussian", intercept=False),
    penalized(
        "Sales",
        0,
        "gaussian",
        ", weights='Education'",
        ", weights = data$Education, offset = data$Age / 99",
    ),
    penalized("Urban", 0.5, "binomial", ", unpenalized='Age'", ", penalty.factor = c(1, 0, 1, 1)"),
    penalized("Population", 1, "poisson", "", ", offset = data$Age / 99"),
]
