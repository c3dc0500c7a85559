"""Back-transformed predictions, against inverses written out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg

DATA = {"g": list("aaabbb"), "y": [10, 11, 13, 15, 16, 19]}


@pytest.mark.parametrize(
    ("response", "inverse"),
    [("log(y, 3)", lambda u: 3**u), ("log1p(y)", np.expm1), ("sqrt(y + 2)", lambda u: u**2 - 2),
     ("I(2/y)", lambda u: 2 / u), ("I((y^-0.5 - 1) / -0.5)", lambda u: (1 - u / 2) ** -2),
     ("y", lambda u: u)],
)  # fmt: skip
def test_means_and_predictions_are_inverted(response, inverse):
    fit = rg.lm(f"{response} ~ g", DATA)
    centre, error, *ends = fit.means("g").to_numpy().T
    slope = np.abs(inverse(centre + 1e-7) - inverse(centre - 1e-7)) / 2e-7
    expected = np.array([inverse(centre), error * slope, *np.sort(inverse(np.array(ends)), 0)]).T
    assert_allclose(fit.means("g", back_transform=True), expected, rtol=1e-5)
    found = fit.predict({"g": ["a", "b"]}, interval="confidence", se_fit=True, back_transform=True)
    assert_allclose(found[["fit", "se.fit", "lwr", "upr"]], expected, rtol=1e-5)


def test_what_has_no_inverse_is_refused():
    with pytest.raises(rg.RegressError, match="cannot undo abs"):
        rg.lm("abs(y) ~ g", DATA).means("g", back_transform=True)
