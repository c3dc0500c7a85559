"""The distributions of a response. The iteration knows nothing else of them."""

from regress.estimators.glm.families.binomial import Binomial
from regress.estimators.glm.families.continuous import Gamma, Gaussian, InverseGaussian
from regress.estimators.glm.families.counts import NegativeBinomial, Poisson
from regress.estimators.glm.families.family import Family, ResponseSummary, Working
from regress.estimators.links import LINKS
from regress.options import one_of

__all__ = [
    "FAMILIES", "Binomial", "Family", "Gamma", "NegativeBinomial", "ResponseSummary", "Working",
    "family_named",
]  # fmt: skip

FAMILIES: dict[str, type[Family]] = {
    "binomial": Binomial, "poisson": Poisson, "Gamma": Gamma, "gaussian": Gaussian,
    "inverse.gaussian": InverseGaussian, "quasibinomial": Binomial, "quasipoisson": Poisson,
    "negative.binomial": NegativeBinomial,
}  # fmt: skip
_HABITS = {
    "(": 'Give the link by itself, as in family="binomial", link="probit".',
    "logi": 'Logistic regression is family="binomial".',
    "probit": 'Write family="binomial", link="probit".',
    "neg": 'Write "negative.binomial".',
    "normal": 'Write "gaussian".',
    "multinom": "For more than two classes, use rg.multinom(), or rg.polr() if they have an order.",
}


def family_named(name: str, link: str | None) -> Family:
    """Return a family, with its default link unless another is named."""
    kind = FAMILIES[one_of("family", name, FAMILIES, _HABITS)]
    link = one_of(f"the link of {name}", kind.links[0] if link is None else link, kind.links)
    return kind(name, LINKS[link])
