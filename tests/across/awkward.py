"""Small random models with what makes a fit hard: separation, rare levels, aliasing and weights.

A new estimator adds a line to `ESTIMATORS`, and then meets every description that suits it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import regress as rg
from tests.across import calls

COUNTS = "cbind(hits, misses)"


@dataclass(frozen=True)
class Estimator:
    """How to fit one kind of model, and what may be asked of it."""

    function: Callable  # of a formula, data and options
    response: str
    calls: dict
    takes: frozenset = frozenset({"absorb", "vcov", "offset"})
    dispersion: Callable | None = None  # of a fit, unless it is known to be one


def _ivreg(formula, data, **options):
    instruments = re.sub(r"\bx\b", "v", formula.partition("~")[2])
    return rg.ivreg(f"{formula} |{instruments} + u", data, **options)


def _lmer(terms):
    def fit(formula, data, **options):
        return rg.lmer(f"{formula} + {terms}", data, **options)

    return Estimator(fit, "y", calls.LMER, frozenset({"offset", "groups"}))


def _glmer(formula, data, **options):
    return rg.glmer(f"{formula} + (1 | k)", data, family="poisson", **options)


def _glm(family, link, response, free=False):
    return Estimator(
        partial(rg.glm, family=family, link=link),
        response,
        calls.THETA if family == "negative.binomial" else calls.GLM,
        frozenset({"absorb", "vcov", "offset", "tol"}),
        (lambda fit: fit.dispersion) if free else None,
    )


def _gam(family, response, smooth, **settings):
    def fit(formula, data, **options):
        return rg.gam(f"{formula} + {smooth}", data, family=family, **settings, **options)

    free = (lambda fit: fit.dispersion) if family in ("gaussian", "Gamma") else None
    return Estimator(fit, response, calls.GAM, frozenset({"offset", "smooths"}), free)


def _penalized(function, family, response, lam=None):
    def fit(formula, data, **options):
        path = function(formula, data, family=family, **options)
        return path.model(lam) if lam else path

    return Estimator(fit, response, calls.PENALIZED if lam else calls.PATH, frozenset({"offset"}))


def _classes(function, *takes, **settings):
    return Estimator(
        partial(function, **settings),
        "grade",
        calls.POLR if function is rg.polr else calls.MULTINOM,
        frozenset({"vcov", *takes}),
    )


def _loss(function, asked, **settings):
    takes = frozenset({"vcov", "offset", "memory", "residuals"})
    return Estimator(partial(function, **settings), "y", asked, takes)


def _firth(response):
    fit = partial(rg.glm, family="binomial", firth=True)
    return Estimator(fit, response, calls.FIRTH, frozenset({"vcov", "offset"}))


ESTIMATORS = {
    "lm": Estimator(rg.lm, "y", calls.LM, dispersion=lambda fit: fit.sigma**2),
    "ivreg": Estimator(
        _ivreg, "y", calls.IVREG, frozenset({"absorb", "vcov"}), lambda fit: fit.sigma**2
    ),
    "logit": _glm("binomial", "logit", "won"),
    "probit": _glm("binomial", "probit", "won"),
    "logit of counts": _glm("binomial", "logit", COUNTS),
    "cloglog of counts": _glm("binomial", "cloglog", COUNTS),
    "quasibinomial": _glm("quasibinomial", "logit", COUNTS, free=True),
    "poisson": _glm("poisson", "log", "count"),
    "quasipoisson": _glm("quasipoisson", "log", "count", free=True),
    "negative binomial": _glm("negative.binomial", "log", "spread"),
    "Gamma": _glm("Gamma", "log", "size", free=True),
    "inverse Gaussian": _glm("inverse.gaussian", "log", "size", free=True),
    "Gaussian": _glm("gaussian", "log", "size", free=True),
    "lmer": _lmer("(x | k)"),
    "glmer": Estimator(_glmer, "count", calls.GLMER, frozenset({"offset", "groups", "memory"})),
    "crossed lmer": _lmer("(1 | k) + (1 | I(c + 3 * (f %% 2)))"),
    "gam": _gam("gaussian", "y", "s(u)"),
    "gam by ML": _gam("gaussian", "y", "s(u, by = v, k = 5) + s(t, bs = 'cr')", method="ML"),
    "Gamma gam": _gam("Gamma", "size", "te(u, v, k = 3)", link="log"),
    "Poisson gam": _gam("poisson", "count", "s(u, bs = 'ps')", method="GCV.Cp"),
    "lasso path": _penalized(rg.lasso, "gaussian", "y"),
    "logistic net path": _penalized(rg.elastic_net, "binomial", COUNTS),
    "Poisson ridge path": _penalized(rg.ridge, "poisson", "count"),
    "Gaussian net": _penalized(rg.elastic_net, "gaussian", "y", 0.05),
    "logistic ridge": _penalized(rg.ridge, "binomial", COUNTS, 0.05),
    "Poisson net": _penalized(rg.elastic_net, "poisson", "count", 0.05),
    "multinom": _classes(rg.multinom),
    "polr": _classes(rg.polr, "offset"),
    "cloglog polr": _classes(rg.polr, "offset", link="cloglog"),
    "Firth": _firth("won"),
    "Firth of counts": _firth(COUNTS),
    "Huber": _loss(rg.rlm, calls.RLM),
    "bisquare": _loss(rg.rlm, calls.RLM, psi="bisquare"),
    "quantile": _loss(rg.rq, calls.RQ, tau=0.37),
}
TERMS = [
    "x + z + g",
    "x + z + g + s",
    "s + x + z + g",
    "x + g * z",
    "x + z + I(2 * x - z) + g + s",  # aliased
    "x + z + g + between",  # constant within the levels of f
    "x + z + g * s",  # with empty cells
]


@dataclass(frozen=True)
class Model:
    """All that says which model is fitted to which rows."""

    name: str
    data: pd.DataFrame = field(repr=False)
    response: str
    terms: str
    effects: tuple[str, ...]  # factors that are either absorbed or given dummies
    absorbs: bool
    errors: str | None  # a kind of HC errors, or the column of the clusters
    options: dict

    def __post_init__(self):
        counts = self.name.endswith(("polr", "multinom")) and "weights" in self.options
        if counts and self.errors in ("HC0", "HC1"):  # refused, unless the rows are named as units
            object.__setattr__(self, "errors", "row")

    @property
    def estimator(self):
        return ESTIMATORS[self.name]

    @property
    def formula(self):
        dummies = [] if self.absorbs else [f"C({name})" for name in self.effects]
        return f"{self.response} ~ {' + '.join([*dummies, self.terms])}"

    @property
    def weights(self):
        """What each row counts for, with its trials."""
        weights = self.data[self.options["weights"]] if "weights" in self.options else 1
        trials = self.data.hits + self.data.misses if self.response == COUNTS else 1
        return pd.Series(weights * trials, self.data.index)

    def fit(self, data=None):
        options = dict(self.options)
        if self.absorbs:
            options["absorb"] = " + ".join(self.effects)
        if self.errors:
            options["vcov"] = rg.cluster(self.errors) if self.errors in self.data else self.errors
        return self.estimator.function(self.formula, self.data if data is None else data, **options)

    def on(self, data, **changes):
        return replace(self, data=data, **changes)


def random_model(random, name, effects=None):
    """Draw a model for an estimator. It has `effects` if that is true, and may have if None."""
    estimator = ESTIMATORS[name]
    takes, terms = estimator.takes, str(random.choice(TERMS))
    terms += " + offset(log(e))" * bool("offset" in takes and random.random() < 0.3)
    factors = [(), (), ("f",), ("f", "t"), ("t", "f", "c")][random.integers(2 * bool(effects), 5)]
    absorbs = bool(factors) and "absorb" in takes and random.random() < 0.5
    errors = [None, None, None, "HC0", "HC1", "k", "f"][random.integers(7) * ("vcov" in takes)]
    options = {"weights": str(random.choice(["w", "zeroed"]))} if random.random() < 0.5 else {}
    if "tol" in takes and random.random() < 0.7:
        options["tol"] = 1e-13
    data = random_frame(random)
    return Model(name, data, estimator.response, terms, factors, absorbs, errors, options)


def random_frame(random):
    """Draw a panel of units `f` and periods `t`, with a response for each family."""
    n, units = int(random.integers(45, 110)), int(random.integers(5, 11))
    shares = np.append(np.ones(units - 2), [0.3, 0.1])  # the last units have a row or two
    f, t = random.choice(units, n, p=shares / shares.sum()), random.integers(4, size=n)
    t = t % 2 + 2 * (f % 2) if random.random() < 0.15 else t  # two panels that nothing connects
    g = random.choice(list("abcr"), n, p=[0.4, 0.3, 0.27, 0.03])
    v, u, z, noise = random.normal(size=(4, n))
    data = pd.DataFrame({"f": f, "t": t, "g": g, "v": v, "u": u, "z": z + 3}).assign(
        x=v + u / 2 + noise / 2,
        s=(random.random(n) < 0.12) * 1,
        between=random.normal(size=units)[f],
        c=random.integers(3, size=n),
        k=random.permutation(n) % 15,
        fold=np.arange(n) % 3,
        e=random.uniform(1, 2, n),
        w=random.integers(1, 4, n),
        zeroed=random.choice(4, n, p=[0.15, 0.45, 0.2, 0.2]),
        row=np.arange(n),
    )
    eta = 0.5 * data.x + 0.3 * (g == "b") + 0.5 * random.normal(size=units)[f] - random.random()
    # A dummy, a level or a corner of the panel may have only failures.
    ruled = [data.s == 1, g == "r", f == 1, (f < 2) & (t < 2), f < 0, f < 0][random.integers(6)]
    trials, mean = random.choice(5, n, p=[0.04, 0.36, 0.2, 0.2, 0.2]), np.exp(eta)
    hits = random.binomial(trials, special.expit(eta)) * ~ruled
    data = data.assign(
        y=eta + noise + random.normal(size=n),
        won=(random.random(n) < special.expit(eta)) * ~ruled * 1,
        hits=hits,
        misses=trials - hits,
        count=random.poisson(2 * mean) * ~ruled,
        spread=random.poisson(random.gamma(1.5, 4 * mean)) * ~ruled,
        size=random.gamma(20, np.exp(eta / 2) / 10),
    )
    data["grade"] = np.digitize(data.y, data.y.quantile([0.3, 0.65])) * ~ruled
    return data.drop(index=random.integers(n, size=3))  # so that labels are not positions
