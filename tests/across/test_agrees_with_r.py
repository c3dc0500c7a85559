import json

import numpy as np
import pytest

import regress as rg
from tests.reference.cases import ANSWERS, CASES
from tests.reference.oracle import difference

RECORDED = json.loads(ANSWERS.read_text(encoding="utf-8"))


@pytest.mark.filterwarnings("ignore:some values lie beyond")
@pytest.mark.parametrize("case", CASES, ids=[case.setup[1] for case in CASES])
def test_answers_are_those_of_r(case, method):
    scope = {"rg": rg, "np": np, "data": rg.datasets.load(case.data), "method": method}
    exec(case.setup[0], scope)
    differences = {
        question: difference(
            eval(question, scope), RECORDED[f"{case.data}: {case.setup[0]}; {question}"]
        )
        for question in case.questions
    }
    report = "\n".join(f"{question}\n{text}" for question, text in differences.items() if text)
    assert not report, report


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([1.0001], {"values": [1]}),
        ([1], {"values": ["NA"]}),
        ("a  b", {"text": ["a b"]}),
        (["a"], {"labels": ["b"]}),
    ],
)
def test_the_comparison_notices_a_difference(ours, theirs):
    assert difference(ours, theirs)
