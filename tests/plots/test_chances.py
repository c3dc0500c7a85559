import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

import regress as rg
from tests.simulate import outcomes

DATA = outcomes(400)
FIT, TEST = rg.glm("won ~ x + g", DATA[:200], family="binomial"), DATA[200:]


def test_the_roc_curve_is_scikit_learns():
    metrics = pytest.importorskip("sklearn.metrics")
    models = {"_both": FIT, "ties": FIT.update(". ~ g")}
    ax = rg.plots.roc(models, TEST, weights="w")
    for (name, fit), line, text in zip(
        models.items(), ax.lines, ax.get_legend().texts, strict=False
    ):
        x, y, _ = metrics.roc_curve(
            TEST.won, fit.predict(TEST), sample_weight=TEST.w, drop_intermediate=False
        )
        assert_allclose(line.get_data(), [x, y], atol=1e-12)
        assert text.get_text() == f"{name}: AUC {metrics.auc(x, y):.3f}"


def test_calibration_has_quantile_groups_with_wilson_intervals():
    ax, p = rg.plots.calibration(FIT, TEST, bins=5), FIT.predict(TEST)
    groups = TEST.assign(p=p).groupby(pd.qcut(p, 5), observed=True)
    assert_allclose(ax.lines[0].get_xydata(), groups[["p", "won"]].mean())
    ends = [binomtest(int(k), 40).proportion_ci(method="wilson") for k in groups.won.sum()]
    assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 1], ends, atol=1e-12)


def test_refusals():
    with pytest.raises(rg.RegressError, match="predicts a number"):
        rg.plots.calibration(rg.lm("y ~ x", DATA))
    with pytest.raises(rg.RegressError, match="and rows without"):
        rg.plots.roc([FIT], TEST[TEST.won == 1])
