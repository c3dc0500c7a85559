import pytest

import regress as rg


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("np.log(x)", "log(x)"),
        ("I(x // 5 + x % 3)", "I(x %/% 5 + x %% 3)"),
        ("poly(x, 2, raw=True)", "poly(x, 2, raw = TRUE)"),
        ("bs(x, knots=[4, 8])", "bs(x, knots = c(4, 8))"),
        ("np.where(x > 3, z, 0)", "ifelse(x > 3, z, 0)"),
        ("np.clip(x, 3, 9)", "pmin(pmax(x, 3), 9)"),
        ("I((x - np.mean(x)) / np.std(x, ddof=1))", "scale(x)"),
    ],
)
def test_python_spellings_mean_the_same(small, python, r):
    assert rg.lm(f"y ~ {python}", small).coef.tolist() == pytest.approx(
        rg.lm(f"y ~ {r}", small).coef.tolist()
    )
