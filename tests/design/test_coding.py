import pandas as pd
from numpy.testing import assert_allclose

import regress as rg


def test_a_contrast_matrix_is_matched_by_its_row_labels(credit):
    coding = pd.DataFrame({"sign": [1, -1]}, index=["Female", "Male"])
    coef = rg.lm("balance ~ gender", credit, contrasts={"gender": coding}).coef
    means = credit.groupby("gender", observed=True).balance.mean()
    assert_allclose(coef, [means.mean(), (means["Female"] - means["Male"]) / 2])
    assert coef.index[1] == "gendersign"
