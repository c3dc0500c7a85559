import numpy as np

import regress as rg
from tests.simulate import mixed


def test_breusch_pagan_is_satisfied_by_the_right_weights():
    data = mixed(2000).assign(v=lambda d: d.z * np.random.default_rng(1).normal(size=2000))
    assert rg.lm("v ~ z", data).breusch_pagan().p_value < 1e-10
    assert rg.lm("v ~ z", data, weights="1/z^2").breusch_pagan().p_value > 0.05
