"""What holds for every built-in function. R's values are in reference/."""

import pytest

import regress as rg


@pytest.mark.parametrize(
    "term",
    [
        "I(x - np.min(x, z))", "I(x - np.mean(x, 1))", "I(x - mean(x, 0.1))", "np.log(x, 2)",
        "C(g, contr.treatment('b'))", "C(g, contr.sum(4))", "I(x %in% seq(1, 9, 2, 3))",
        "MASS::ns(x, 2)", "stats::offset(x)", "poly(x, 2, coefs = 3)",
    ],
)  # fmt: skip
def test_an_argument_is_never_ignored(small, term):
    with pytest.raises(rg.RegressError):
        rg.model_matrix(f"~ {term}", small)
