import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import RESPONSES, outcomes

DATA = outcomes()


@pytest.mark.parametrize("function", [rg.ridge, rg.lasso, rg.elastic_net])
@pytest.mark.parametrize("family", RESPONSES)
class TestChosenModel:
    def formula(self, family):
        return f"{RESPONSES[family]} ~ poly(x, 2) + g * z + C(k) + offset(u / 5)"

    def test_no_penalty_is_the_plain_fit(self, function, family):
        model = function(self.formula(family), DATA, family=family, weights="w").model(0)
        plain = rg.glm(self.formula(family), DATA, family=family, weights="w", tol=1e-12)
        assert_allclose(model.coef, plain.coef, rtol=1e-6)
        assert model.deviance == pytest.approx(plain.deviance)
        assert_allclose(
            model.predict(DATA[:9], type="link"), plain.predict(DATA[:9], type="link"), rtol=1e-6
        )

    def test_a_huge_penalty_leaves_the_unpenalized_terms(self, function, family):
        path = function(self.formula(family), DATA, family=family, unpenalized="g + z")
        plain = rg.glm(f"{RESPONSES[family]} ~ g + z + offset(u / 5)", DATA, family=family)
        assert_allclose(path.model(1e12).fitted, plain.fitted, rtol=1e-6)
        assert path.table["explained"].iloc[0] == pytest.approx(
            1 - plain.deviance / plain.null_deviance, abs=0.01
        )

    def test_it_is_exact_off_the_path_and_survives_saving(self, function, family, tmp_path):
        model = function(self.formula(family), DATA, family=family).model(0.0123)
        own = function(self.formula(family), DATA, family=family, lambdas=[0.0123])
        assert_allclose(model.coef, own.coef.iloc[0], atol=1e-8)
        model.save(tmp_path / "model.json")
        for copy in (rg.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
            assert (str(copy), copy.lam) == (str(model), 0.0123)
            assert_allclose(copy.predict(DATA), model.fitted)

    def test_units_origins_and_order_do_not_matter(self, function, family):
        formula, moved = (
            f"{RESPONSES[family]} ~ x + z + g",
            DATA[::-1].eval("x = x * 1e-9").eval("z = z + 1e7"),
        )
        first, second = (function(formula, data, family=family) for data in (DATA, moved))
        assert_allclose(first.lambdas, second.lambdas, rtol=1e-6)
        assert_allclose(
            first.coef.iloc[:, 1:], second.coef.iloc[:, 1:] * [1e-9, 1, 1, 1], atol=1e-7
        )


def test_the_three_tables_have_no_errors():
    model = rg.lasso("y ~ x + g", DATA).model(0.05)
    assert model.tidy().set_index("term").to_dict() == {"estimate": model.coef.to_dict()}
    residuals = DATA.y - model.predict(DATA)
    assert_allclose(model.glance().deviance, residuals @ residuals)
    assert_allclose([model.augment().resid, model.augment(DATA).resid], [residuals] * 2)
    with pytest.raises(rg.RegressError, match="a penalty biases"):
        model.tidy(conf_int=True)


def test_predictions_in_the_units_of_the_response():
    model = rg.lasso("log(w) ~ x + g", DATA).model(0.001)
    assert_allclose(np.log(model.predict(DATA, back_transform=True)), model.predict(DATA))
