import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

import regress as rg

SUMS = {"TV": 29408.5, "radio": 4652.8, "newspaper": 6110.8, "sales": 2804.5}
# Made-up rows with the shape and the sums of the real file, which may not be bundled.
STAND_IN = (
    pd.DataFrame({name: np.full(200, total / 200) for name, total in SUMS.items()})
    .to_csv()
    .encode()
)


@pytest.fixture
def site(monkeypatch, tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.hits += 1
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.content)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.hits, server.status, server.content = 0, 200, STAND_IN
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(
        rg.datasets, "ADVERTISING_URL", f"http://127.0.0.1:{server.server_port}/a.csv"
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("REGRESS_DATA", raising=False)
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("name", "shape", "factors"),
    [
        ("Auto", (392, 9), 1),
        ("Boston", (506, 13), 0),
        ("Carseats", (400, 11), 3),
        ("Credit", (400, 11), 4),
        ("Hitters", (322, 20), 3),
        ("Wage", (3000, 11), 7),
    ],
)
def test_bundled_data_have_categorical_factors(name, shape, factors):
    data = rg.datasets.load(name)
    assert data.shape == shape
    assert data.select_dtypes("category").shape[1] == factors


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(rg.RegressError, match="Did you mean 'Auto'"):
        rg.datasets.load("auto")


def test_advertising_is_downloaded_once_without_its_row_numbers(site):
    for _ in range(2):
        assert rg.datasets.load("Advertising").columns.tolist() == list(SUMS)
    assert site.hits == 1


def test_advertising_needs_no_home_and_no_writable_cache(site, monkeypatch, tmp_path):
    (tmp_path / "regress").write_text("a file, where the folder would be")
    assert len(rg.datasets.load("Advertising")) == 200
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setattr(os.path, "expanduser", str)
    monkeypatch.chdir(tmp_path)
    assert len(rg.datasets.load("Advertising")) == 200
    assert [path.name for path in tmp_path.iterdir()] == ["regress"]


def test_a_folder_of_ones_own_spares_the_download(site, monkeypatch, tmp_path):
    (tmp_path / "Advertising.csv").write_bytes(STAND_IN)
    monkeypatch.setenv("REGRESS_DATA", str(tmp_path))
    assert (len(rg.datasets.load("Advertising")), site.hits) == (200, 0)


@pytest.mark.parametrize(
    "content", [b"<html>Moved</html>", b"", STAND_IN[:-50], STAND_IN.replace(b"147", b"148", 1)]
)
def test_a_wrong_download_is_refused_and_not_cached(site, tmp_path, content):
    site.content = content
    with pytest.raises(rg.DataError, match="not the book's"):
        rg.datasets.load("Advertising")
    assert list(tmp_path.rglob("*.csv")) == []


def test_a_failed_download_says_what_to_do(site):
    site.status = 503
    with pytest.raises(rg.DataError, match="REGRESS_DATA"):
        rg.datasets.load("Advertising")
