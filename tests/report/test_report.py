import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import regress as rg
from tests.simulate import mixed

NAME, LEVEL = "<b>|_%$&", "</td>*[x]\\#^~{"


@pytest.fixture
def awkward():
    data = mixed().rename(columns={"x": NAME}).replace({"g": {"b": "b" + LEVEL, "a": "<i>a"}})
    data.loc[0, NAME] = np.nan
    return rg.lm(f"y ~ `{NAME}` * g + z", data)


def results(fit):
    path = rg.subsets(fit.formula, fit.augment())
    return [
        fit.anova(), fit.drop1(), fit.summary(), fit.test("z = 0"), fit.check(),
        fit.durbin_watson(), fit.bootstrap(n=20), fit.cross_validate(),
        rg.compare(fit, fit, names=[NAME, LEVEL]), rg.Table(fit.tidy()), path,
    ]  # fmt: skip


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_in_html(awkward):
    pages = [
        awkward._repr_html_(),
        *(html for r in results(awkward) for html in (r._repr_html_(), r.to_html())),
    ]
    for page in map(Page, pages):
        assert set(page.tags) <= {
            "div",
            "style",
            "table",
            "thead",
            "tbody",
            "tfoot",
            "tr",
            "th",
            "td",
        }
    assert all(text in Page(awkward.summary().to_html()).text for text in (NAME, LEVEL))


def test_names_stay_text_in_markdown_and_latex(awkward):
    for result in results(awkward):
        rows = [re.sub(r"\\.", "", line) for line in result.to_markdown().splitlines()]
        assert len({row.count("|") for row in rows if row.startswith("|")}) == 1
        assert not re.search(r"<[^ \d]|[>_*$`\[]", "".join(rows))
        words = re.sub(r"\$[^$]*\$", "", re.sub(r"\\.", "", result.to_latex()))
        assert not re.search(r"[<>|_%$#^]", words)
    assert r"\textless{}b\textgreater{}\textbar{}\_\%\$\&" in awkward.anova().to_latex()
    assert r"{<}b{>}{|}\_\%\$\&" in awkward.equation(latex=True)


def test_html_adds_baselines_and_the_causes_of_dropped_rows(awkward):
    for shown in (awkward, awkward.summary()):
        text = Page(shown._repr_html_()).text
        assert "Baselines. g: <i>a." in text
        assert f"1 row dropped for missing values in {NAME} (1)." in text
        assert "Baselines" not in str(shown)


def test_a_long_summary_scrolls_and_is_whole():
    page = rg.lm("y ~ C(k)", mixed(3000).assign(k=lambda d: d.index % 1000)).summary()._repr_html_()
    assert 'class="rg-table rg-long"' in page
    assert page.count("<tr>") > 1000


def test_the_books_layout(credit):
    rows = rg.lm("balance ~ gender", credit).summary().to_markdown(layout="book").splitlines()
    assert [[cell.strip() for cell in row.split("|")[1:-1]] for row in (rows[0], *rows[2:])] == [
        ["", "Coefficient", "Std. error", "t-statistic", "p-value"],
        ["Intercept", "509.8031", "33.1281", "15.39", "< 0.0001"],
        ["genderFemale", "19.7331", "46.0512", "0.43", "0.6685"],
    ]


def test_any_frame_prints_and_exports():
    table = rg.Table(pd.DataFrame({"n": [1.5, None], "word": ["日本", "a\nb"]}))
    assert str(table).splitlines() == ["    n word", "0 1.5 日本", "1  NA a\\nb"]
    assert "tabular" in rg.Table(pd.DataFrame({"n": []})).to_latex()
