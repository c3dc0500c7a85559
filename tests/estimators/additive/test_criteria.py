"""The derivatives of each criterion, against differences of its value."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.estimators import search
from tests.estimators.additive.curves import curves

FAMILIES = {
    "y": {},
    "won": {"family": "binomial"},
    "I(won == 1)": {"family": "binomial", "link": "cloglog"},
    "size": {"family": "Gamma", "link": "identity", "weights": "w"},
    "count": {"family": "negative.binomial"},
}


def last_search(monkeypatch, response, method):
    """Return the function that a fit minimized, and a point that is no minimum of it."""
    seen, minimize = [], search.minimize

    def watched(criterion, start, **options):
        seen.append((criterion, start))
        return minimize(criterion, start, **options)

    monkeypatch.setattr(search, "minimize", watched)
    formula = f"{response} ~ g + s(x) + te(z, u, k = 3) + s(unit, bs = 're')"
    rg.gam(formula, curves(), method=method, **FAMILIES[response])
    criterion, start = seen[-1]
    return criterion, np.linspace(0.5, 2, len(start))


@pytest.mark.parametrize(
    ("response", "method"),
    [(y, m) for y in FAMILIES for m in ("REML", "ML", "GCV.Cp") if (y, m) != ("count", "GCV.Cp")],
)
def test_the_gradient_is_exact(monkeypatch, response, method):
    criterion, at = last_search(monkeypatch, response, method)
    steps = 1e-2 * np.eye(len(at))
    with np.errstate(all="ignore"):
        slopes = [(criterion(at + h).value - criterion(at - h).value) / 2e-2 for h in steps]
        assert_allclose(criterion(at).gradient, slopes, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("method", ["REML", "ML", "GCV.Cp"])
def test_the_hessian_of_least_squares_is_exact(monkeypatch, method):
    criterion, at = last_search(monkeypatch, "y", method)
    steps = 1e-4 * np.eye(len(at))
    bends = [(criterion(at + h).gradient - criterion(at - h).gradient) / 2e-4 for h in steps]
    assert_allclose(criterion(at).hessian, bends, atol=1e-6)
