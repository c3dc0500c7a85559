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
        "income ~ 1",
    ],
    "Hitters": ["Salary ~ Hits + Division + I(CRBI/Years)"],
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
