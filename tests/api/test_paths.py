import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import RESPONSES, outcomes

DATA = outcomes()


def test_the_best_model_is_the_one_that_cross_validation_marks():
    path = rg.lasso("y ~ (x + z + u + g + h)^2", DATA)
    found = path.cross_validate(seed=3)
    loss, se = found.table.loc[found.lambda_min]
    assert loss == found.table["loss"].min()
    assert (
        found.lambda_1se == found.table.query("loss <= @loss + @se").index.max() > found.lambda_min
    )
    assert se > 0
    assert [path.best(rule, seed=3).lam for rule in ("min", "1se")] == [
        found.lambda_min,
        found.lambda_1se,
    ]
    assert len(str(path).splitlines()) < 20 > len(str(found).splitlines())
    assert all("<table" in each._repr_html_() for each in (path, found))


@pytest.mark.parametrize("family", RESPONSES)
def test_the_share_explained_is_that_of_each_model(family):
    path = rg.lasso(f"{RESPONSES[family]} ~ x + g", DATA, family=family)
    null = rg.glm(f"{RESPONSES[family]} ~ 1", DATA, family=family).deviance
    explained = np.array([1 - path.model(lam).deviance / null for lam in path.lambdas])
    assert_allclose(path.table["explained"], explained, atol=1e-9)


def test_the_figures_show_the_path_and_its_losses():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    path = rg.lasso("y ~ x + z", DATA)
    found = path.cross_validate(seed=0)
    assert_allclose(
        path.plot().lines[0].get_xydata().T, [path.lambdas, path.coef.x * DATA.x.std(ddof=0)]
    )
    assert_allclose(
        path.plot("norm", standardized=False).lines[0].get_xydata()[-1], [1, path.coef.x.iloc[-1]]
    )
    assert_allclose(found.plot().lines[0].get_xydata(), found.table.reset_index().iloc[:, :2])
    pyplot.close("all")
