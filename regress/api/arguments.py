"""The types of the public arguments."""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


class ForeignFormula(Protocol):
    """A ``formulaic.Formula``."""

    @property
    def required_variables(self) -> object: ...


class ForeignFrame(Protocol):
    """A polars, pyarrow or Dask frame."""

    @property
    def columns(self) -> object: ...


Formula: TypeAlias = str | ForeignFormula
Data: TypeAlias = pd.DataFrame | Mapping[str, ArrayLike] | ForeignFrame
NewData: TypeAlias = Data | pd.Series
Vector: TypeAlias = pd.Series | ArrayLike
Weights: TypeAlias = str | Vector
Subset: TypeAlias = str | pd.Index | range | Vector
Folds: TypeAlias = int | str | Vector
Seed: TypeAlias = "int | np.random.Generator | None"
Names: TypeAlias = str | Sequence[str]
Values: TypeAlias = Mapping[str, ArrayLike]
Env: TypeAlias = Mapping[str, object]

ContrastName: TypeAlias = Literal[
    "contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS"
]
Contrasts: TypeAlias = (
    Mapping[str, ContrastName | pd.DataFrame | ArrayLike] | tuple[ContrastName, ContrastName]
)
NaAction: TypeAlias = Literal["omit", "exclude", "fail"]
Hierarchy: TypeAlias = Literal["error", "add", "off"]
Method: TypeAlias = Literal["auto", "cholesky", "qr"]
Unseen: TypeAlias = Literal["error", "nan"]
FamilyName: TypeAlias = Literal[
    "binomial", "poisson", "Gamma", "gaussian", "inverse.gaussian", "quasibinomial", "quasipoisson",
    "negative.binomial",
]  # fmt: skip
LinkName: TypeAlias = Literal[
    "logit", "probit", "cloglog", "cauchit", "log", "identity", "sqrt", "inverse", "1/mu^2"
]
