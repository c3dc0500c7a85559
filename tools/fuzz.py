"""Fuzz formulas and saved files with atheris: any input must give a model or a RegressError.

Run ``python -m tools.fuzz -max_total_time=600``. A model must also survive saving and loading.
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["regress"]):
    import regress as rg
    from regress.storage import file
    from regress.transforms.functions import FUNCTIONS

import numpy as np
import pandas as pd

from tests.simulate import outcomes

DATA = outcomes(24).assign(t=pd.date_range("2024", periods=24), b=lambda d: d.x > 5)
DATA.loc[3, ["x", "g"]] = None
PATH = Path(tempfile.mkdtemp(), "model.json")
RELEASED = sorted((Path(__file__).parents[1] / "tests" / "released").glob("*.json"))

# A byte of 128 or more, with the next, is a word, so that the fuzzer soon gets past the tokenizer.
WORDS = [
    *(f"{name}(" for name in FUNCTIONS if not name.startswith("np.") and "::" not in name),
    "np.log(", "np.where(", "np.clip(", "np.std(", "np.maximum(", "base::log(", "cbind(", "%in%",
    "%%", "%/%", "**", "==", "TRUE", "NA", "NULL", "Inf", "1e300", "'a'", "'2024-01-05'", "c(1,2)",
    "x,", "g,", "z)", "g)", "|g", "|k+h", ",time=t", ",by=g", ",df=", ",knots=", ",degree=",
    ",raw=", ",labels=", ",levels=", ",na.rm=", ",base=", ",ref=", ",right=", ",Boundary.knots=",
    ",center=", ",ordered=", ",intercept=", ",time=", ",by=",
    "+(1|g)", "+(x|k)", "||", "|k[z]", "^h", "|x~z", ",k=", ",bs='cr'", ",bs='cc'", ",bs='re'",
    ",fx=", ",keep=", ",bin=", ",min=", ",step=", "0:2", "list(", ",ref.p=", "Error(",
]  # fmt: skip
FITTERS = [
    lambda text: rg.lm(text if "~" in text else f"y~{text}", DATA, env={}),
    lambda text: rg.glm(text if "~" in text else f"won~{text}", DATA, family="binomial", env={}),
    lambda text: rg.glm(text if "~" in text else f"k~{text}", DATA, family="poisson", env={}),
    lambda text: rg.ivreg(f"y~x+{text}|.-x+z", DATA, absorb="h", env={}),
    lambda text: rg.lasso(text if "~" in text else f"y~{text}", DATA, env={}).model(0.1),
    lambda text: rg.lmer(f"y~(1|h)+{text}", DATA, env={}),
    lambda text: rg.glmer(f"k~(1|h)+{text}", DATA, family="poisson", env={}),
    lambda text: rg.gam(f"y~s(u,k=4)+{text}", DATA, env={}),
    lambda text: rg.multinom(f"h~{text}", DATA, env={}),
    lambda text: rg.polr(f"k~{text}", DATA, env={}),
    lambda text: rg.rlm(f"y~{text}", DATA, env={}),
    lambda text: rg.rq(f"y~{text}", DATA, env={}),
]
ODD_VALUES = [None, True, -1, 0, 1, 10**9, 0.5, "", "x", "log(", [], [0], {}, {"$number": "nan"}]


def shown(fit):
    return str(fit if isinstance(fit, rg.PenalizedModel) else fit.summary())


def try_formula(fitter, content):
    stream = iter(content)
    text = "".join(
        chr(byte) if byte < 128 else WORDS[(byte + 128 * next(stream, 0)) % len(WORDS)]
        for byte in stream
    )
    try:
        fit = fitter(text + ")" * (text.count("(") - text.count(")")))
        printed, predicted = shown(fit), fit.predict(DATA)
    except rg.RegressError:
        return
    fit.save(PATH)
    loaded = rg.load(PATH)
    assert shown(loaded) == printed
    np.testing.assert_array_equal(loaded.predict(DATA), predicted)


def try_file(content):
    """Change one value of a released file, found by a path of bytes, and mend its checksum."""
    document = json.loads(RELEASED[content[0] % len(RELEASED)].read_text("utf-8"))
    holder, key = document, "model"
    for byte in content[2:]:
        if not (isinstance(inner := holder[key], dict | list) and inner):
            break
        holder = inner
        key = list(inner)[byte % len(inner)] if isinstance(inner, dict) else byte % len(inner)
    holder[key] = ODD_VALUES[content[1] % len(ODD_VALUES)]
    document["sha256"] = file._checksum(file._canonical(document["model"]))
    PATH.write_text(json.dumps(document))
    try:
        rg.load(PATH)
    except rg.RegressError:
        return


def try_input(content):
    if len(content) < 3:
        return
    if (choice := content[0] % (len(FITTERS) + 1)) < len(FITTERS):
        try_formula(FITTERS[choice], content[1:])
    else:
        try_file(content[1:])


if __name__ == "__main__":
    warnings.simplefilter("ignore", rg.RegressWarning)
    warnings.simplefilter("error", RuntimeWarning)
    atheris.Setup([*sys.argv, "-max_len=64", "-timeout=20", "-rss_limit_mb=8000"], try_input)
    atheris.Fuzz()
