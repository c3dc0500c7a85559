"""Fixtures for the tests, and the names that the examples in docstrings use."""

import io
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import regress as rg

SMALL = """y,x,z,g,h,w
3.1,1,2.0,a,u,1
4.9,2,1.5,b,u,2
6.2,3,3.5,c,u,1
5.8,4,3.0,a,v,3
9.4,5,5.5,b,v,1
11.1,6,4.0,c,v,2
9.7,7,7.5,a,u,4
14.2,8,6.0,b,v,1
16.9,9,9.5,c,v,2
15.3,10,7.0,a,u,5
20.8,11,8.5,b,v,1
24.5,12,12.0,c,u,3
"""


# The examples of the plots run in their own modules.
collect_ignore = ["regress/plots/__init__.py", *["regress/sklearn"] * (not find_spec("sklearn"))]


@pytest.fixture(autouse=True)
def _examples(request, doctest_namespace):
    doctest_namespace.update(rg=rg, np=np, pd=pd)
    if request.path.parent.name == "plots":
        pytest.importorskip("matplotlib")


@pytest.fixture(params=["cholesky", "qr"])
def method(request):
    return request.param


@pytest.fixture
def small():
    return pd.read_csv(io.StringIO(SMALL))


@pytest.fixture
def auto():
    return rg.datasets.load("Auto")


@pytest.fixture
def credit():
    return rg.datasets.load("Credit")
