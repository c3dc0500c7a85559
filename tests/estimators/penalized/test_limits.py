import pytest

import regress as rg
from tests.simulate import RESPONSES, outcomes


@pytest.mark.parametrize("function", [rg.ridge, rg.lasso, rg.elastic_net])
@pytest.mark.parametrize("family", RESPONSES)
@pytest.mark.parametrize("term", ["id", "x:id", "a:b"])
def test_an_id_column_is_refused(function, family, term):
    data = outcomes(4000).eval("a = index % 70").eval("b = index // 70")
    data = data.assign(id=data.index).astype(dict.fromkeys(["id", "a", "b"], "category"))
    with pytest.raises(rg.RegressError, match=f"levels of '{term}' make .* Leave out an ID"):
        function(f"{RESPONSES[family]} ~ x + {term}", data, family=family, hierarchy="off")


def test_the_folds_of_a_large_factor_have_a_lower_limit():
    path = rg.lasso("y ~ x + C(id)", outcomes(1200).eval("id = index"))
    with pytest.raises(rg.RegressError, match="cross-validating this path is 1,000"):
        path.best()


def test_many_cells_on_few_rows_are_not_an_id():
    data = outcomes(60).assign(a=lambda d: d.index % 40, b=lambda d: d.index // 2)
    path = rg.elastic_net("y ~ x + C(a) * C(b)", data, lambdas=[0.5])
    assert path.coef.shape == (1, 1201)
