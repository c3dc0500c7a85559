import pytest


@pytest.fixture(autouse=True)
def _headless():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")
