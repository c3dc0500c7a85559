"""Which cells of sunab() are averaged."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import staggered

DATA = staggered().eval("cohort = t - rel")


def test_cells_that_are_also_in_an_interaction_have_no_one_effect():
    fit = rg.lm("y ~ sunab(cohort, t) * x | id + t", DATA)
    with pytest.raises(rg.RegressError, match="in no interaction"):
        fit.treatment_effects()


def test_a_plot_averages_only_the_cells_that_are_named():
    pytest.importorskip("matplotlib")
    fit = rg.lm("y ~ sunab(cohort, t) | id + t", DATA)
    cells = ["t::1:cohort::4", "t::2:cohort::4", "t::2:cohort::6"]
    line, (one, *two) = rg.plots.coefficients(fit, cells).lines[0], fit.coef[cells]
    assert_allclose(line.get_xydata(), [[1, one], [2, np.mean(two)]])
