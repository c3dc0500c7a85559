"""Fit random formulas to random frames in both R and regress, and compare names, numbers and text.

Run ``python -m tools.differential COUNT [SEED]`` with R on PATH. It exits 1 on any disagreement.

R is asked twice, the second time with rounding-sized noise in the response and its rows reversed.
The parts of an answer that then change (a tie in the last digit, or pure rounding error) are not
compared. Every other excuse checks its premise, as tests/tools/test_differential.py shows.
"""

import re
import sys
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd

import regress as rg
from tests.reference.oracle import DROPPED, Case, ask_r, difference, numbers, without_call
from tools.harness import FAULT, tally
from tools.likelihood import independent_columns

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
SIZES = "[fit.loglik, fit.bic, fit.nobs, fit.rank]"
QUESTIONS = {
    "fit.coef": "coef(fit)",
    "fit": "shown(fit)",
    "fit.summary()": "shown(summary(fit))",
    "fit.summary().coefficients.iloc[:, :3]": "coef(summary(fit))[, 1:3, drop = FALSE]",
    "fit.anova()": "shown(anova(fit))",
    "fit.drop1()": "shown(drop1(fit, test = 'F'))",
    "[sum(map(int, DROPPED.findall(str(fit.drop1()))))]": "length(fit$na.action)",
    "rg.anova(smaller, fit)": "shown(anova(smaller, fit))",
    SIZES: "c(logLik(fit), BIC(fit), nobs(fit), fit$rank)",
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
PAIR = ("contr.treatment", "contr.poly")  # R's defaults
# R's errors that come from the model or the data, and not from a fault in a question.
FAILURES = re.compile(
    "2 or more levels|must be less than number of unique points|0 \\(non-NA\\) cases"
    "|no valid set of coefficients|cannot find valid starting values|cannot correct step size"
    "|did not converge|due to divergence|is not TRUE|NA/NaN/Inf in 'x'|has new level"
    "|invalid (fitted means|linear predictor values) in empty model"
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


def random_variables(random):
    """Return a spelling of each column, in a random order."""
    return [random.choice(SPELLINGS[i]) for i in random.permutation(len(SPELLINGS))]


def random_case(random, name):
    parts = random_variables(random)
    ending = random.choice(["", "", "", "", " - 1", " + 0", " + offset(w)"])
    formula = (
        f"{random.choice(['y', 'y', 'log(y)'])} ~ {random.choice(SHAPES).format(*parts)}{ending}"
    )
    options = {
        "weights": random.choice(["", "", "", "w", "zeroed", "1/u"]),
        "subset": random.choice(["", "", "", "z > 20"]),
    }
    coding = str(random.choice(["contr.sum", "contr.helmert", "contr.SAS", "contr.poly"]))
    coded = parts[0] == "a" and random.random() < 0.5
    return case_of(name, formula, options, random.choice(["auto", "qr"]), coding * int(coded))


def case_of(name, formula, options, method="auto", coding=""):
    """Return the code for a model in both languages. Any `coding` is that of the factor a."""
    python = "".join(f", {key}='{value}'" for key, value in options.items() if value)
    r = "".join(f", {key} = {value}" for key, value in options.items() if value)
    smaller = f"{formula.split('~')[0]}~ 0{' + offset(w)' * ('offset' in formula)}"
    # The pair cannot go with a factor's own coding, so then the frame's ordered factor is named.
    used = re.search(r"\bo\b", formula.replace("numeric(o)", "")) or ". - zeroed" in formula
    contrasts = {"a": coding} | ({"o": PAIR[1]} if used else {}) if coding else PAIR
    in_r = f"list(a = {coding.replace('contr.poly', 'exact_poly')!r})" if coding else "NULL"
    setup = (
        f"fit = rg.lm({formula!r}, data, hierarchy='off'{python}, method='{method}', "
        f"contrasts={contrasts})\n"
        f"smaller = rg.lm({smaller!r}, data.loc[fit.fitted.index]{python})",
        f"{PRELUDE}fit <- lm({formula}, data{r}, contrasts = {in_r}); "
        f"smaller <- lm({smaller}, data[names(fitted(fit)), ]{r})",
    )
    return Case(name, setup, QUESTIONS)


def judge(case, data, answers, shaken):
    """Yield an outcome, and any detail, for each question."""
    scope, refusal = {"rg": rg, "data": data, "DROPPED": DROPPED}, answers["fit"].get("error")
    try:
        exec(case.setup[0], scope)
    except rg.RegressError as error:
        both = FAILURES.search(refusal or "")
        yield ("both refuse", "") if both else (FAULT, f"regress: {error}; R: {refusal}")
        return
    fit = scope["fit"]
    if refusal and "2 or more levels" in refusal and _subtracts_one_level(case, data, fit):
        yield _if_least_squares(fit, "departure: a subtracted factor has one level")
    elif refusal:
        yield FAULT, f"only R refuses: {refusal}"
    elif _kept_by_tolerance(fit, numbers(answers[SIZES])[-1]):
        yield _if_least_squares(fit, "departure: ill-conditioned column kept")
    else:
        if fit.df_residual <= 5 and (fit.hatvalues() > 1 - 1e-10).any():
            answers, shaken = map(_after_residuals, (answers, shaken))
        yield from compared(scope, answers, shaken, 1e-6)


def _after_residuals(answers):
    """A summary that lists every residual takes its format from the noise at a leverage of one."""
    rest = dict(answers)
    if "Coefficients:" in (text := "\n".join(answers["fit.summary()"].get("text", []))):
        del rest["fit.summary()"]
        lines = text.partition("Coefficients:")[2].split("\n")
        rest["str(fit.summary()).partition('Coefficients:')[2]"] = {"text": lines}
    return rest


def _subtracts_one_level(case, data, fit):
    subtracted = re.findall(r" - (?:factor\(|ordered\(|relevel\()?([abok])\b", case.setup[0])
    return (data.loc[fit.fitted.index, subtracted].nunique() == 1).any()


def _weighted_matrix(fit):
    weights = fit._fit.sample.in_memory.weights
    root = np.ones(len(fit.fitted)) if weights is None else np.sqrt(weights)
    return fit.model_matrix().to_numpy() * root[:, None], root


def _kept_by_tolerance(fit, rank):
    """Say whether R's `rank` is lower by just the columns that add less than its tolerance."""
    matrix = _weighted_matrix(fit)[0]
    least, most = (independent_columns(matrix, tolerance).sum() for tolerance in (3e-7, 1e-11))
    return least <= rank < fit.rank <= most


def _if_least_squares(fit, excuse):
    """R has no answer to compare with, so the fit must meet the normal equations."""
    (matrix, root), rows = _weighted_matrix(fit), fit._fit.sample.in_memory
    y = root * (rows.y - (0 if rows.offset is None else rows.offset))
    residuals, kept = y - matrix @ fit.coef.fillna(0), matrix[:, fit.coef.notna()]
    left = np.linalg.norm(residuals @ np.linalg.qr(kept)[0])
    sound = max(left, np.linalg.norm(residuals - root * fit.residuals)) < 1e-5 * np.linalg.norm(y)
    sound = sound and fit.rank == fit.coef.count() == independent_columns(kept, 1e-11).sum()
    return (excuse, "") if sound else (FAULT, f"{excuse}, but this is not least squares")


def compared(scope, answers, shaken, tolerance):
    for question, answer in answers.items():
        if "error" in answer:
            known = FAILURES.search(answer["error"])
            yield ("R fails", "") if known else (FAULT, f"{question}: R: {answer['error']}")
            continue
        ours = eval(question, scope)
        if not (detail := difference(ours, answer, tolerance)):
            yield "agree", ""
        elif _agrees_where_stable(ours, answer, shaken[question], tolerance):
            yield "agree wherever R's answer is stable", ""
        else:
            outcome = "rounding" if _is_rounding(str(ours), answer) else FAULT
            yield outcome, f"{question}\n{detail}"


def _agrees_where_stable(ours, answer, again, tolerance):
    """Say whether each value or word that is not R's is one that R itself does not repeat."""
    if "error" in again:
        return bool(FAILURES.search(again["error"]))
    if "text" in answer:
        texts = str(ours).split("\n"), answer["text"], again["text"]
        mine, first, second = (Counter(" ".join(without_call(each)).split()) for each in texts)
        missing = (first & second) - mine  # noise can come out as zero twice
        return first != second and all(re.fullmatch(r"0\.0+e\+00", word) for word in missing)
    first, second, mine = numbers(answer), numbers(again), np.asarray(ours, float).ravel()
    if not len(mine) == len(first) == len(second):
        return len(first) != len(second)
    moved = ~np.isclose(first, second, rtol=tolerance / 10, atol=0, equal_nan=True)
    mended = np.where(moved, first, mine).reshape(np.shape(ours))
    return moved.any() and not difference(mended, answer, tolerance)


def _is_rounding(ours, answer):
    """Say whether texts differ only by a tie in one decimal, or by R's noise for a zero."""
    lines = ours.split("\n"), answer.get("text", [])
    words, theirs = ("\n".join(without_call(each)).split() for each in lines)
    try:
        pairs = [(Decimal(a), Decimal(b)) for a, b in zip(words, theirs, strict=True) if a != b]
    except (ValueError, ArithmeticError):
        return False
    largest = max(
        (abs(float(word)) for word in theirs if re.fullmatch(r"[\d.]+", word.strip("."))), default=0
    )
    rest = {(a, b) for a, b in pairs if not (a == 0 and abs(b) < 1e-14 * largest)}
    if len(rest) != 1:
        return bool(pairs) and not rest
    [(a, b)] = rest
    place = b.as_tuple().exponent  # a count has no decimals, and is never rounded
    return b.is_finite() and place < 0 and abs(a - b) == Decimal(1).scaleb(place)


def judged(random_frame, random_case, judge, shake, count, seed):
    random = np.random.default_rng(seed)
    for start in range(0, count, 500):
        frames = {f"frame{i}": random_frame(random) for i in range(100)}
        cases = [random_case(random, f"frame{i % 100}") for i in range(min(500, count - start))]
        shaken = [case._replace(setup=("", shake + case.setup[1])) for case in cases]
        answers = ask_r(cases + shaken, frames)
        for case, own, again in zip(cases, answers, answers[len(cases) :], strict=False):
            for verdict in judge(case, frames[case.data], own, again):
                yield f"[{case.data}] {case.setup[0].splitlines()[0]}", *verdict


def run(random_frame, random_case, judge, shake, count, seed=0):
    return tally(f"{count:,} models", judged(random_frame, random_case, judge, shake, count, seed))


if __name__ == "__main__":
    sys.exit(run(random_frame, random_case, judge, SHAKE, *map(int, sys.argv[1:])))
