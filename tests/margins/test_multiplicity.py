import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

DATA = mixed()


@pytest.mark.parametrize("adjust", ["none", "bonferroni", "sidak", "holm"])
def test_adjustments_follow_their_rules(adjust):
    fit = rg.lm("y ~ x + g", DATA.assign(y=DATA.u))
    plain = np.array([fit.test(each).p_value for each in ("gb", "gc", "gc = gb")])
    holm = np.maximum.accumulate(np.sort(plain) * [3, 2, 1])[plain.argsort().argsort()]
    expected = {"none": plain, "bonferroni": 3 * plain, "sidak": 1 - (1 - plain) ** 3, "holm": holm}
    assert_allclose(fit.pairwise("g", adjust=adjust)["p adj"], np.minimum(expected[adjust], 1))
