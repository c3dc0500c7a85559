"""Fuzz formulas with atheris: any text must give a model or a RegressError.

Run ``python -m tools.fuzz -max_total_time=600``. A model must also survive saving and loading.
"""

import json
import sys
import warnings

import atheris

with atheris.instrument_imports(include=["regress"]):
    from regress.storage.plain import decode, encode

    import regress as rg
    from regress.transforms.functions import FUNCTIONS

import numpy as np
import pandas as pd

from tests.simulate import mixed

DATA = mixed(24).assign(t=pd.date_range("2024", periods=24), b=lambda d: d.x > 5)
DATA.loc[3, ["x", "g"]] = None

# A byte of 128 or more stands for a word, so that the fuzzer soon gets past the tokenizer.
WORDS = [
    *(f"{name}(" for name in FUNCTIONS if not name.startswith("np.")),
    *(
        "np.log(",
        "np.where(",
        "np.clip(",
        "np.std(",
        "np.maximum(",
        "%in%",
        "%%",
        "%/%",
        "**",
        "==",
    ),
    *(
        "TRUE",
        "NA",
        "NULL",
        "Inf",
        "1e300",
        "'a'",
        "'2024-01-05'",
        "c(1,2)",
        "x,",
        "g,",
        "z)",
        "g)",
    ),
    *(
        f",{name}="
        for name in ("df", "knots", "degree", "raw", "labels", "levels", "na.rm", "base")
    ),
    *(f",{name}=" for name in ("ref", "right", "Boundary.knots", "center", "ordered", "intercept")),
]


def try_formula(content):
    text = "".join(chr(byte) if byte < 128 else WORDS[byte % 128 % len(WORDS)] for byte in content)
    text += ")" * (text.count("(") - text.count(")"))
    try:
        fit = rg.lm(text if "~" in text else f"y~{text}", DATA, env={})
        str(fit.summary())
        predicted = fit.predict(DATA)
    except rg.RegressError:
        return
    loaded = rg.LinearModel(
        decode(json.loads(json.dumps(encode(fit._fit, None), allow_nan=False)), {})[0]
    )
    np.testing.assert_array_equal(loaded.predict(DATA), predicted)


if __name__ == "__main__":
    warnings.simplefilter("ignore", rg.RegressWarning)
    warnings.simplefilter("error", RuntimeWarning)
    atheris.Setup([*sys.argv, "-max_len=64", "-timeout=20", "-rss_limit_mb=8000"], try_formula)
    atheris.Fuzz()
