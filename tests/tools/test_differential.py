"""The harnesses that compare with R must fail on planted faults, whichever excuse is at hand."""

import json

import pytest

import regress as rg
from tests.tools.recorded import ANSWERS, CASES, frame
from tools import differential, differential_glm

pytestmark = pytest.mark.filterwarnings("ignore::regress.RegressWarning")

SOUND = {
    "lm": "agree",
    "ill-conditioned": "departure: ill-conditioned column kept",
    "one level": "departure: a subtracted factor has one level",
    "logit": "agree",
    "separated": "separated, with R's finite estimates",
    "far row": "departure: R keeps chances off 0 and 1",
    "no start": "R fails or stops short, and regress converges",
    "edge": "on the edge of the range",
}
STABLE = "agree wherever R's answer is stable"
GLMS = [name for name, (tool, _) in CASES.items() if tool is differential_glm]


def recorded(name):
    return json.loads(ANSWERS.read_text(encoding="utf-8"))[name]


def verdicts(name, answers=None):
    tool, case = CASES[name]
    return {verdict for verdict, _ in tool.judge(case, frame(), *(answers or recorded(name)))}


def plant(monkeypatch, name, change):
    for model in (rg.LinearModel, rg.GeneralizedModel):
        if sound := getattr(model, name, None):
            monkeypatch.setattr(model, name, property(lambda fit, p=sound: change(p.fget(fit))))


@pytest.mark.parametrize("name", CASES)
def test_a_sound_fit_has_its_verdict(name):
    assert verdicts(name) == {SOUND[name]}


@pytest.mark.parametrize("factor", [2, 1.001])
@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("name", CASES)
def test_wrong_estimates_disagree(name, rank, factor, monkeypatch):
    plant(monkeypatch, "coef", lambda coef: coef * factor)
    plant(monkeypatch, "rank", lambda own: own + rank)
    assert "DISAGREE" in verdicts(name)


@pytest.mark.parametrize("name", CASES)
def test_a_wrong_rank_disagrees(name, monkeypatch):
    plant(monkeypatch, "rank", lambda rank: rank + 1)
    assert "DISAGREE" in verdicts(name)


@pytest.mark.parametrize("name", GLMS)
def test_a_deviance_that_is_too_low_disagrees(name, monkeypatch):
    plant(monkeypatch, "deviance", lambda deviance: deviance * 0.99)
    assert "DISAGREE" in verdicts(name)


@pytest.mark.parametrize("name", ["logit", "separated", "far row", "no start"])
def test_wrong_errors_disagree(name, monkeypatch):
    plant(monkeypatch, "se", lambda errors: errors * 1.1)
    assert "DISAGREE" in verdicts(name)


@pytest.mark.parametrize("name", GLMS)
def test_a_consistent_fit_that_is_not_the_maximum_disagrees(name, monkeypatch):
    glm = rg.glm
    other = {"weights": "1 + (z > 15)"}
    monkeypatch.setattr(rg, "glm", lambda *given, **options: glm(*given, **options | other))
    assert "DISAGREE" in verdicts(name)


def test_the_finite_estimates_of_a_separated_fit_must_be_those_of_r():
    answers = recorded("separated")
    answers[0][differential_glm.TIGHT]["values"][1] *= 1.01
    assert verdicts("separated", answers) == {"DISAGREE"}


@pytest.mark.parametrize("name", ["lm", "logit"])
def test_a_refusal_of_what_r_fits_disagrees(name, monkeypatch):
    def refuse(*given, **options):
        raise rg.DataError("no")

    monkeypatch.setattr(rg, "lm" if name == "lm" else "glm", refuse)
    assert verdicts(name) == {"DISAGREE"}


@pytest.mark.parametrize("name", ["lm", "logit"])
@pytest.mark.parametrize("error", ["could not find function", "factors with 2 or more levels"])
def test_an_error_in_r_is_no_excuse_without_its_cause(name, error):
    broken = dict.fromkeys(recorded(name)[0], {"error": error})  # noqa: RUF024
    assert verdicts(name, [broken, broken]) == {"DISAGREE"}


@pytest.mark.parametrize(
    ("ours", "first", "second", "verdict"),
    [
        ([1, 5e-17], {"values": [1, 1]}, {"values": [1, 2]}, STABLE),
        ([3, 5e-17], {"values": [1, 1]}, {"values": [1, 2]}, "DISAGREE"),
        ("1.5 0", {"text": ["1.5 1e-17"]}, {"text": ["1.5 2e-17"]}, STABLE),
        ("2.5 0", {"text": ["1.5 1e-17"]}, {"text": ["1.5 2e-17"]}, "DISAGREE"),
        ("1.26 on 7", {"text": ["1.25 on 7"]}, {"text": ["1.25 on 7"]}, "rounding"),
        ("1.25 on 8", {"text": ["1.25 on 7"]}, {"text": ["1.25 on 7"]}, "DISAGREE"),
        ("1.26 2.26", {"text": ["1.25 2.25"]}, {"text": ["1.25 2.25"]}, "DISAGREE"),
    ],
)  # fmt: skip
def test_noise_excuses_only_itself(ours, first, second, verdict):
    [(found, _)] = differential.compared({"it": ours}, {"it": first}, {"it": second}, 1e-6)
    assert found == verdict
