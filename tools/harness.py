"""What the comparisons with R share: putting models to an R script, and counting the outcomes."""

import json
import subprocess
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import regress as rg

FAULT = "DISAGREE"
_DRIVER = """
folder <- commandArgs(TRUE)[1]; options(warn = -1)
cases <- jsonlite::read_json(file.path(folder, "cases.json"))
answers <- lapply(seq_along(cases), function(i) tryCatch({
  data <- read.csv(file.path(folder, paste0(i, ".csv")), stringsAsFactors = TRUE)
  if (!cases[[i]]$weighted) data$w <- 1
  lapply(suppressMessages(answer(cases[[i]], data)), unname)
}, error = function(e) list(error = conditionMessage(e), uncaught = TRUE)))
jsonlite::write_json(answers, file.path(folder, "answers.json"),
                     digits = NA, auto_unbox = TRUE, na = "null")
"""


def answers_of(script, cases, frames):
    """Return what a script's ``answer(case, data)`` gives for each case and its frame."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for i, data in enumerate(frames, 1):
            data.to_csv(folder / f"{i}.csv", index=False)
        (folder / "cases.json").write_text(json.dumps(cases))
        (folder / "oracle.R").write_text(script + _DRIVER)
        subprocess.run(["Rscript", folder / "oracle.R", folder], check=True)
        return json.loads((folder / "answers.json").read_text())


def fitted(function, case, data):
    """Return our model for such a case, or the text of our refusal."""
    options = {key: value for key, value in case.items() if key != "weighted"}
    try:
        return function(data=data, weights="w" if case["weighted"] else None, **options)
    except rg.RegressError as error:
        return str(error)


def judge_criteria(gap):
    """Return the outcome of two fits at different optima, where ours is `gap` above R's."""
    return (FAULT, f"ours is worse by {gap:.3g}") if gap > 0 else ("ours is better", "")


def judge_errors(errors):
    """Return the outcome of two fits at one optimum, given each error over what is allowed."""
    wrong = {name: round(float(error), 1) for name, error in errors.items() if error > 1}
    return (FAULT, str(wrong)) if wrong else ("the same", "")


def tally(title, judged):
    """Count a generator's (model, outcome, detail), print each detail, and return 1 on a fault."""
    warnings.simplefilter("ignore", rg.RegressWarning)
    outcomes = Counter()
    for model, outcome, detail in judged:
        outcomes[outcome] += 1
        if detail:
            print(f"{model}\n{outcome}: {detail}\n", flush=True)
    print(f"{title}: {dict(outcomes)}")
    return int(FAULT in outcomes)
