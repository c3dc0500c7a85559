import pytest

import regress as rg
from tests.simulate import outcomes

DATA = outcomes()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *(
            (f"rg.lasso('y ~ x', d).model(0.1).{each}", "penalty biases")
            for each in (
                "se",
                "summary()",
                "confint()",
                "bse",
                "predict(se_fit=True)",
                "predict(interval='confidence')",
            )
        ),
        ("rg.elastic_net('y ~ x', d, alpha=5)", "pass lambdas="),
        ("rg.lasso('y ~ x', d, lambdas=[-1])", "none negative"),
        ("rg.lasso('y ~ x', d).model([1, 2])", "one number"),
        ("rg.lasso('y ~ x', d, family='Gamma')", "must be one of"),
        ("rg.lasso('y ~ x', d, unpenalized='x')", "no term to penalize"),
        ("rg.lasso('y ~ x', d, unpenalized='q')", "no coefficient named 'q'"),
        ("rg.lasso('y ~ x | g', d)", "unpenalized="),
        ("rg.lasso('I(0 * y + 0.1) ~ x', d)", "constant"),
        ("rg.lasso('y ~ I(x * 1e200)', d)", "Rescale"),
        ("rg.lasso('I(0 * y) ~ x', d, family='poisson')", "0 in every row"),
        ("rg.lasso('y ~ x', d, family='binomial')", "from 0 to 1"),
        ("rg.lasso('I(x > 5) ~ x', d, family='binomial').model(0)", "separate"),
        ("rg.lasso('I(x > 5) ~ x + z', d, family='binomial', unpenalized='x')", "separate"),
        ("rg.lasso('y ~ x', d, weights='won').cross_validate(folds='won')", "two folds"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rg.RegressError, match=message):
        eval(call, {"rg": rg, "d": DATA})
