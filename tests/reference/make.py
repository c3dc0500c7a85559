"""Record R's answers to the cases. Run ``python -m tests.reference.make`` with R on PATH."""

import json

import regress as rg
from tests.reference.cases import ANSWERS, CASES
from tests.reference.oracle import ask_r

if __name__ == "__main__":
    frames = {case.data: rg.datasets.load(case.data) for case in CASES}
    lines = []
    for case, answers in zip(CASES, ask_r(CASES, frames), strict=True):
        for question, answer in answers.items():
            if "error" in answer:
                raise SystemExit(f"{case.setup[1]}; {case.questions[question]}: {answer['error']}")
            key = f"{case.data}: {case.setup[0]}; {question}"
            lines.append(f"{json.dumps(key)}: {json.dumps(answer, ensure_ascii=False)}")
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
