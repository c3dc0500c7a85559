import formulaic
import numpy as np
import pytest
from formulaic import Formula
from numpy.testing import assert_allclose

import regress as rg


def test_a_formulaic_formula_is_accepted(small):
    data = small.rename(columns={"z": "a b"})
    fit = rg.lm(formulaic.Formula("y ~ 0 + x * `a b` + {w**2}"), data)
    assert fit.coef.equals(rg.lm("y ~ 0 + x * `a b` + I(w**2)", data).coef)


@pytest.mark.parametrize(
    "right",
    [
        "x * g + log(z)",
        "0 + g + {x + z}",
        "(x + z + w)**2",
        "C(w) + np.log(x)",
        "g / x",
        "I((x > 3) & (z < 8))",
        "bs(x, df=4)",
    ],
)
def test_a_formulaic_formula_spans_what_formulaic_makes_of_it(small, right):
    y, matrix = Formula(f"y ~ {right}").get_model_matrix(small)
    expected = matrix @ np.linalg.lstsq(matrix.astype(float), y.y, rcond=None)[0]
    assert_allclose(rg.lm(Formula(f"y ~ {right}"), small).fitted, expected.astype(float))


@pytest.mark.parametrize(
    "formula",
    [
        "y + z ~ x",
        "y ~ I(x ^ w)",
        "y ~ C(g, contr.treatment('b'))",
        "y ~ I((x > 3) + (z > 3))",
        "y ~ I(x & w)",
    ],
)
def test_what_formulaic_reads_otherwise_is_refused(small, formula):
    with pytest.raises(rg.FormulaError):
        rg.lm(Formula(formula), small)
