from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

import regress as rg
from regress.linalg import threads
from tests.simulate import mixed


def test_threads_give_what_one_thread_gives(monkeypatch, method):
    def results():
        fit = rg.lm("y ~ x * g + I(2 * x)", data, weights="k", method=method, na_action="exclude")
        tables = (
            fit.vcov(rg.cluster("k", "h", fix=True)),
            fit.vcov("HC3"),
            fit.predict(data, se_fit=True),
        )
        return [fit.coef, fit.rstudent(), *tables]

    data = mixed().sort_values("x").assign(y=lambda d: d.y.mask(d.index % 9 == 0))
    expected = results()
    monkeypatch.setattr(threads, "FEWEST_ROWS", 20)
    monkeypatch.setattr(threads, "_ROWS_PER_COLUMN", 1)
    with threadpool_limits(3):
        before = threadpool_info()
        for result, wanted in zip(results(), expected, strict=True):
            assert_allclose(result, wanted, rtol=1e-8, atol=1e-12)
        assert threadpool_info() == before
