"""A few cases of the harnesses. ``python -m tests.tools.recorded`` records R's answers."""

import json
from pathlib import Path

import numpy as np

import regress as rg
from tests.reference.oracle import ask_r
from tools import differential, differential_glm

ANSWERS = Path(__file__).with_suffix(".json")


def frame():
    cars = rg.datasets.load("Auto")[::12].reset_index(drop=True)
    x, z = cars.weight / 1000, cars.acceleration
    won = (cars.mpg + 9 * np.sin(cars.index**2) > 23) * 1
    return cars[[]].assign(
        x=x,
        z=z,
        y=cars.mpg,
        won=won,
        s=won * (cars.index % 3 == 0),  # separates
        far=x.mask(cars.index == won.argmax(), -60),  # fitted with a chance of all but one
        near=x + 1e-8 * z,
        count=(cars.mpg // 6 - 2).clip(0),
        a="same",
    )


_LM, _GLM = differential, differential_glm
CASES = {
    "lm": (_LM, _LM.case_of("cars", "y ~ x + z", {})),
    "ill-conditioned": (_LM, _LM.case_of("cars", "y ~ x + near", {})),
    "one level": (_LM, _LM.case_of("cars", "y ~ x + a - a", {})),
    "logit": (_GLM, _GLM.case_of("cars", "won ~ x + z", "binomial", "logit")),
    "separated": (_GLM, _GLM.case_of("cars", "won ~ x + s", "binomial", "logit")),
    "far row": (_GLM, _GLM.case_of("cars", "won ~ far", "binomial", "logit")),
    "no start": (_GLM, _GLM.case_of("cars", "count ~ x", "gaussian", "log")),
    "edge": (_GLM, _GLM.case_of("cars", "count ~ z", "poisson", "identity")),
}

if __name__ == "__main__":
    cases = [case for _, case in CASES.values()]
    cases += [
        case._replace(setup=("", tool.SHAKE + case.setup[1])) for tool, case in CASES.values()
    ]
    answers = ask_r(cases, {"cars": frame()})
    lines = [
        f"{json.dumps(name)}: {json.dumps(answers[i :: len(CASES)], ensure_ascii=False)}"
        for i, name in enumerate(CASES)
    ]
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
