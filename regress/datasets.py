"""The data of *An Introduction to Statistical Learning* (James, Witten, Hastie, Tibshirani)."""

import io
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from regress.errors import DataError
from regress.files import write_atomically
from regress.options import one_of

__all__ = ["NAMES", "load"]

NAMES = (
    "Advertising", "Auto", "Bikeshare", "Boston", "Carseats", "College", "Credit", "Default",
    "Hitters", "Portfolio", "Smarket", "Wage", "Weekly",
)  # fmt: skip

ADVERTISING_URL = "https://www.statlearning.com/s/Advertising.csv"
_ADVERTISING_SUMS = {"TV": 29408.5, "radio": 4652.8, "newspaper": 6110.8, "sales": 2804.5}
_ADVERTISING_ROWS = 200
_MOST_BYTES = 100_000

# The levels of these factors are in the book's order, which is that of their first rows.
_IN_FILE_ORDER = {"Credit": ["gender"], "Bikeshare": ["mnth", "hr", "weathersit"]}

# A wheel carries the files inside the package; a checkout has them beside it.
_FOLDERS = (Path(__file__).with_name("_datasets"), Path(__file__).parents[1] / "datasets")


def load(name: str) -> pd.DataFrame:
    """Return a data set of the course. In R: ``ISLR2::Auto``.

    All come with the package but Advertising. That is read from the folder named by the
    environment variable ``REGRESS_DATA``, or else downloaded once from the book's site into
    ``~/.cache/regress``.

    Parameters
    ----------
    name
        One of `NAMES`.

    Returns
    -------
    DataFrame
        A fresh copy, with its factors as Categoricals.

    See Also
    --------
    regress.lm

    Examples
    --------
    >>> rg.datasets.load("Auto").shape
    (392, 9)
    """
    if one_of("the data set", name, NAMES) == "Advertising":
        return _advertising()
    folder = next(folder for folder in _FOLDERS if folder.is_dir())
    frame = pd.read_csv(folder / f"{name}.csv")
    text = [column for column in frame if frame[column].dtype.kind not in "fi"]
    frame = frame.astype(dict.fromkeys(text, "category"))
    for column in _IN_FILE_ORDER.get(name, ()):
        frame[column] = pd.Categorical(frame[column], list(frame[column].unique()))
    return frame


def _advertising() -> pd.DataFrame:
    home = os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    caches = [Path(home, "regress")] * os.path.isabs(home)  # there may be no home folder
    folders = [Path(os.environ["REGRESS_DATA"])] if os.environ.get("REGRESS_DATA") else []
    for path in (folder / "Advertising.csv" for folder in (*folders, *caches)):
        if os.path.isfile(path):
            return _checked(path.read_bytes(), str(path))
    content = _download()
    frame = _checked(content, ADVERTISING_URL)
    for cache in caches:
        with suppress(OSError):  # then it is downloaded each time
            cache.mkdir(parents=True, exist_ok=True)
            write_atomically(cache / "Advertising.csv", content)
    return frame


def _download() -> bytes:
    from http.client import HTTPException  # slow to import, and needed once
    from urllib.request import Request, urlopen

    try:
        with urlopen(
            Request(ADVERTISING_URL, headers={"User-Agent": "regress"}), timeout=30
        ) as reply:
            return reply.read(_MOST_BYTES)
    except (OSError, HTTPException) as error:
        raise DataError(
            f"Advertising is not bundled, and downloading it failed ({error}). Save "
            f"{ADVERTISING_URL} in a folder, and set the environment variable REGRESS_DATA to it."
        ) from error


def _checked(content: bytes, source: str) -> pd.DataFrame:
    try:
        frame = pd.read_csv(io.BytesIO(content))[list(_ADVERTISING_SUMS)].astype(float)
    except (KeyError, ValueError):
        frame = pd.DataFrame()
    sums = list(_ADVERTISING_SUMS.values())
    if len(frame) != _ADVERTISING_ROWS or not np.allclose(frame.sum(skipna=False), sums, rtol=1e-9):
        raise DataError(
            f"{source} is not the book's Advertising data: its shape or column sums differ. Put a "
            "true copy in a folder, and set the environment variable REGRESS_DATA to it."
        )
    return frame
