"""Fit random formulas to random frames in both R and regress, and compare names, numbers and text.

Run ``python -m tools.differential COUNT [SEED]`` with R on PATH. It exits 1 on any disagreement.

R is asked twice, the second time with rounding-sized noise in the response and its rows reversed.
An answer that then changes (a tie in the last digit, or pure rounding error) is not compared.
"""

import re
import sys
import warnings
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd

import regress as rg
from tests.reference.oracle import Case, ask_r, difference, without_call

SPELLINGS = [
    ["x", "x", "I(x^2)", "I(x/10 - 1)", "I(x > 5)", "scale(x)", "round(x, 1)", "pmax(x, 4)",
     "abs(x - 5)"],
    ["z", "log(z)", "poly(z, 2)", "poly(z, 3, raw = TRUE)", "ns(z, df = 3)", "cut(z, 3)",
     "I(z - mean(z))", "bs(z, df = 4)"],
    ["u", "sqrt(u)", "ifelse(u > 1, u, 0)", "cut(u, c(0, 0.5, 1, Inf))", "exp(-u)",
     "bs(u, degree = 1, df = 2)"],
    ["k", "factor(k)", "ordered(k)", "I(k%%2)", "ns(k, df = 3)", "I(k %in% c(1, 3))"],
    ["a", "a", "factor(a)"], ["b", "relevel(b, 'hi')"], ["o", "as.numeric(o)"], ["flag"],
    ["`odd size`"], ["twin"],
]  # fmt: skip
SHAPES = [
    "{0}", "{0} + {1} + {2}", "{0} * {1} + {2}", "{0} * {1} * {2}", "({0} + {1} + {2})^2",
    "{0}/{1} + {2}", "{0}:{1} + {2}", "{0} + {0}:{1} + {0}:{2}", "{0} * ({1} + {2})",
    "{1}:{0} + {0} + {1} + {3}", "{0} * {1} * {2} - {0}:{1}:{2}", "{0} + {1} %in% {0}",
    "({0} + {1})/{2}", "({0} + {1}:{2} + {3})^2", "{0} + {1} + {2} + {3} - {1}",
    "({0} + {1}):({2} + {3})", "({0} + {1} + {2} + {3})^3", ". - zeroed - {0}",
    "{0} * (. - zeroed - twin - a - o - k - z - u - {0})",
    "(. - zeroed - a - o - b - twin - z - u - k)^2 - x:flag",
]  # fmt: skip
QUESTIONS = {
    "fit.coef": "coef(fit)",
    "fit": "shown(fit)",
    "fit.summary()": "shown(summary(fit))",
    "fit.summary().coefficients.iloc[:, :3]": "coef(summary(fit))[, 1:3, drop = FALSE]",
    "fit.anova()": "shown(anova(fit))",
    "fit.drop1()": "shown(drop1(fit, test = 'F'))",
    "rg.anova(smaller, fit)": "shown(anova(smaller, fit))",
    "[fit.loglik, fit.bic, fit.nobs, fit.rank]": "c(logLik(fit), BIC(fit), nobs(fit), fit$rank)",
    "fit.residuals": "ordered_rows(residuals(fit))",
    "fit.hatvalues()": "ordered_rows(hatvalues(fit))",
    "fit.predict(data.loc[fit.hatvalues().index], se_fit=True)['se.fit']":
        "ordered_rows(setNames(predict(fit, data, se.fit = TRUE)$se.fit, rownames(data))"
        "[names(hatvalues(fit))])",
}  # fmt: skip
PRELUDE = (
    "ordered_rows <- function(v) v[order(as.integer(names(v)))]; "
    # A listed departure: R's polynomial contrasts have rounding noise in place of their zeros.
    "exact_poly <<- function(...) { m <- contr.poly(...); m * (abs(m) > 1e-14) }; "
    "options(contrasts = c('contr.treatment', 'exact_poly')); "
)
SHAKE = "data$y <- data$y * (1 + 1e-11 * sin(seq_along(data$y)^2)); data <- data[nrow(data):1, ]; "


def random_frame(random, sizes=(9, 14, 30, 80, 250)):
    n = int(random.choice(sizes))
    data = pd.DataFrame(
        {
            "x": random.normal(5, 2, n).round(2),
            "z": random.uniform(1, 90, n),
            "u": random.exponential(size=n) + 0.1,
            "k": random.integers(1, 6, n),
            "a": random.choice(
                ["north", "South", "east", "Île de Ré"], n, p=[0.4, 0.3, 0.25, 0.05]
            ),
            "b": pd.Categorical(random.choice(["lo", "hi"], n), ["lo", "hi", "unused"]),
            "o": pd.Categorical(random.choice(list("SML"), n), list("SML"), ordered=True),
            "flag": random.random(n) < 0.4,
            "odd size": random.normal(3, 1, n) * 10.0 ** random.integers(-9, 10),
            "w": random.uniform(0.2, 3, n),
        }
    )
    signal = data.x + 0.05 * data.z * (data.b == "hi") + 2 * (data.a == "east")
    y = (
        30 + signal + random.normal(size=n) * 10.0 ** random.uniform(-2, 0.5)
    ) * 10.0 ** random.choice([0, 0, 0, -7, -3, 4, 9])
    data = data.assign(y=y, twin=2 * data.x - data.k, zeroed=data.w * (data.k > 1))
    for name in ("x", "a", "y", "w"):
        data[name] = data[name].mask(random.random(n) < random.choice([0, 0.06]))
    return data


def random_case(random, name):
    parts = [random.choice(SPELLINGS[i]) for i in random.permutation(len(SPELLINGS))]
    ending = random.choice(["", "", "", "", " - 1", " + 0", " + offset(w)"])
    formula = (
        f"{random.choice(['y', 'y', 'log(y)'])} ~ {random.choice(SHAPES).format(*parts)}{ending}"
    )
    options = {
        "weights": random.choice(["", "", "", "w", "zeroed", "1/u"]),
        "subset": random.choice(["", "", "", "z > 20"]),
    }
    python = "".join(f", {key}='{value}'" for key, value in options.items() if value)
    r = "".join(f", {key} = {value}" for key, value in options.items() if value)
    coding = random.choice(["contr.sum", "contr.helmert", "contr.SAS", "contr.poly"])
    coded = parts[0] == "a" and random.random() < 0.5
    smaller = f"{formula.split('~')[0]}~ 0{ending if 'offset' in ending else ''}"
    contrasts = {"a": str(coding)} if coded else None
    in_r = str(coding).replace("contr.poly", "exact_poly")
    setup = (
        f"fit = rg.lm({formula!r}, data, hierarchy='off'{python}, "
        f"method='{random.choice(['auto', 'qr'])}', contrasts={contrasts})\n"
        f"smaller = rg.lm({smaller!r}, data.loc[fit.fitted.index]{python})",
        f"{PRELUDE}fit <- lm({formula}, data{r}, "
        f"contrasts = {f'list(a = {in_r!r})' if coded else 'NULL'}); "
        f"smaller <- lm({smaller}, data[names(fitted(fit)), ]{r})",
    )
    return Case(name, setup, QUESTIONS)


def judge(case, data, answers, shaken):
    """Yield an outcome, and any detail, for each question."""
    scope, refusal = {"rg": rg, "data": data}, answers["fit"].get("error")
    try:
        exec(case.setup[0], scope)
    except rg.RegressError as error:
        yield ("both refuse", "") if refusal else ("DISAGREE", f"only regress refuses: {error}")
        return
    if refusal and "2 or more levels" in refusal and " - " in case.setup[1]:
        yield "departure: a subtracted factor has one level", ""
        return
    if refusal:
        yield "DISAGREE", f"only R refuses: {refusal}"
        return
    if scope["fit"].rank > answers["[fit.loglik, fit.bic, fit.nobs, fit.rank]"]["values"][
        -1
    ] and _kept_by_tolerance(scope["fit"]):
        yield "departure: ill-conditioned column kept", ""
        return
    yield from compared(scope, answers, shaken, 1e-6)


def compared(scope, answers, shaken, tolerance):
    for question, answer in answers.items():
        if "error" in answer or _unstable(answer, shaken[question]):
            yield "no stable answer from R", ""
        elif detail := difference(ours := eval(question, scope), answer, tolerance):
            outcome = "rounding" if _is_rounding(str(ours), answer) else "DISAGREE"
            yield outcome, f"{outcome}: {question}\n{detail}"
        else:
            yield "agree", ""


def _is_rounding(ours, answer):
    """Say whether texts differ only by one in a last digit, or by R's noise where zero is exact."""
    lines = ours.split("\n"), answer.get("text", [])
    words, theirs = ("\n".join(without_call(each)).split() for each in lines)
    try:
        pairs = [(Decimal(a), Decimal(b)) for a, b in zip(words, theirs, strict=True) if a != b]
    except (ValueError, ArithmeticError):
        return False
    largest = max(
        (abs(float(word)) for word in theirs if re.fullmatch(r"[\d.]+", word.strip("."))), default=0
    )
    return bool(pairs) and all(
        (a == 0 and abs(b) < 1e-14 * largest)
        or (b.is_finite() and abs(a - b) == Decimal(1).scaleb(b.as_tuple().exponent))
        for a, b in pairs
    )


def _kept_by_tolerance(fit):
    """Say whether some kept column adds less than R's tolerance of 1e-7."""
    matrix = fit.model_matrix().loc[fit.hatvalues().index, fit.coef.notna()].to_numpy()
    return (
        np.abs(np.linalg.qr(matrix / np.linalg.norm(matrix, axis=0), mode="r").diagonal()) < 3e-7
    ).any()


def _unstable(answer, again):
    if "text" in answer:
        return bool(difference("\n".join(again.get("text", [])), answer))
    return "values" not in again or bool(
        difference(
            [float(v) if v != "NA" else np.nan for v in again["values"]],
            {"values": answer["values"]},
        )
    )


def run(random_frame, random_case, judge, shake, count, seed=0):
    warnings.simplefilter("ignore", rg.RegressWarning)
    random, outcomes = np.random.default_rng(seed), Counter()
    for start in range(0, count, 500):
        frames = {f"frame{i}": random_frame(random) for i in range(100)}
        cases = [random_case(random, f"frame{i % 100}") for i in range(min(500, count - start))]
        shaken = [case._replace(setup=("", shake + case.setup[1])) for case in cases]
        answers = ask_r(cases + shaken, frames)
        for case, own, again in zip(cases, answers, answers[len(cases) :], strict=False):
            for outcome, detail in judge(case, frames[case.data], own, again):
                outcomes[outcome] += 1
                if detail:
                    print(f"[{case.data}] {case.setup[0].splitlines()[0]}\n{detail}\n", flush=True)
    print(f"{count:,} models: {dict(outcomes)}")
    return int("DISAGREE" in outcomes)


if __name__ == "__main__":
    sys.exit(run(random_frame, random_case, judge, SHAKE, *map(int, sys.argv[1:])))
