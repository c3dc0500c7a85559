import pandas as pd
import pytest

import regress as rg
from tests.columns import column


def test_text_and_factors_become_numbers_as_in_r():
    assert column('as.numeric(ifelse(hp == "?", NA, hp))', {"hp": ["130", "?", "95"]}) == [130, 95]
    unused = {"f": pd.Categorical(list("acd"), list("abcd"))}
    assert (column("as.numeric(factor(f))", unused), column("as.numeric(f)", unused)) == (
        [1, 2, 3],
        [1, 3, 4],
    )
    assert column("I(t %in% seq(0, 0.3, 0.1))", {"t": [0.1, 0.3, 0.5]}) == [1, 1, 0]


@pytest.mark.parametrize(
    ("term", "in_r"),
    [
        ("as.character(big)", "150000 1e+05 2e+05 30000"),
        ("factor(as.character(big))", "150000 1e+05 2e+05 30000"),
        ("factor(as.integer(big))", "30000 100000 150000 200000"),
        ("factor(as.integer(big) + 0)", "30000 1e+05 150000 2e+05"),
        ("as.character(as.integer(big))", "100000 150000 200000 30000"),
        ("paste(as.integer(big))", "100000 150000 200000 30000"),
        ("factor(nullable)", "30000 100000 150000"),
        ('relevel(factor(big), "2e+05")', "2e+05 30000 1e+05 150000"),
        ("factor(big, exclude = 30000)", "1e+05 150000 2e+05"),
        ("factor(big, levels = c(2e+05, 1e+05, 30000, 150000))", "2e+05 1e+05 30000 150000"),
        ("factor(big > 1e+05, labels = c(1e+05, 2e+05))", "1e+05 2e+05"),
    ],
)
def test_converted_numbers_have_r_s_labels(term, in_r):
    big = [1e5, 15e4, 2e5, 3e4] * 2
    data = pd.DataFrame({"big": big, "nullable": pd.array([1e5, 15e4, None, 3e4] * 2, "Int64")})
    assert list(rg.model_matrix(f"~ 0 + {term}", data)) == [term + each for each in in_r.split()]


@pytest.mark.parametrize("test", ["as.character(big) == 2e5", "factor(big) == '2e+05'"])
def test_a_converted_number_equals_both_of_its_spellings(test):
    assert rg.model_matrix(f"~ I({test})", {"big": [1e5, 2e5]}).iloc[:, 1].tolist() == [0, 1]


def test_a_label_among_numbers_may_end_like_one():
    term = 'lump(big, 2, "under 1000")'
    names = rg.model_matrix(f"~ 0 + {term}", {"big": [1e5, 1e5, 1.0, 2.0]}).columns
    assert names.tolist() == [f"{term}1e+05", f"{term}under 1000"]
