"""Markdown, as pandoc reads it."""

import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import regress as rg

pytestmark = pytest.mark.skipif(not shutil.which("pandoc"), reason="there is no pandoc")

TEXTS = [
    "I(x^2):I(z^2)", "H~2~O ~~gone~~", "$5 to $6", "@smith and [@doe] a@b.org", "*a* **b** _c_ a_b",
    "[a](b) ![c](d) [^1] ^[e]", "<b>x</b> <!-- y --> <2e-16 >", "&amp; &#35; R&D", "a\\b\\\\\\|c",
    "\"a\" 'b' it's", "a--b---c", "wait... x..y", "a:x:b:smile:", "www.a.org http://a.org/b_c",
    "`code` [a]{.b}", "\\alpha \\(x\\)", "# one", "1. one", "(2) two", "a) three", "iv. four",
    "- a", "+ a", "---", "===", ": a", "Table: a", "> a", "(@) a", "#. a", "| a", "::: a", "% a",
    "é 日本 ≤", "St. Louis vs. No. 2, e.g. Dr. A",
]  # fmt: skip


class Blocks(HTMLParser):
    """The text of each cell, caption and paragraph, and every tag."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.texts, self.inside = set(), [], False
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag in ("td", "th", "p", "caption"):
            self.texts.append("")
            self.inside = True

    def handle_endtag(self, tag):
        self.inside &= tag not in ("td", "th", "p", "caption")

    def handle_data(self, data):
        if self.inside:
            self.texts[-1] += data


def through_pandoc(markdown, dialect):
    command = ["pandoc", "--from", dialect, "--to", "html", "--wrap", "none"]
    run = subprocess.run(command, input=markdown, capture_output=True, encoding="utf-8", check=True)
    return Blocks(run.stdout)


def random_texts(count):
    random, signs = np.random.default_rng(0), list("^~$@*_[]<>&\\|\"'-.:#+=(){}!`%;/ax1 ")
    texts = (" ".join("".join(random.choice(signs, 8)).split()) for _ in range(count))
    return [text for text in texts if text]


@pytest.mark.parametrize("dialect", ["markdown", "gfm"])
def test_names_cells_captions_and_notes_come_out_unchanged(dialect):
    texts = TEXTS + random_texts(300)
    tables = [
        rg.Table(pd.DataFrame({text: [text]}, [text])).to_markdown(caption=text, notes=[text, text])
        for text in texts
    ]
    page = through_pandoc("\n\nNext\n\n".join(tables), dialect)
    caption = "Table: " * (dialect == "gfm")  # which has no captions
    expected = [each for text in texts for each in (caption + text, "", *[text] * 5, "Next")]
    assert page.texts == expected[:-1]
    assert page.tags <= {
        "table",
        "caption",
        "colgroup",
        "col",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "p",
    }


@pytest.mark.parametrize("dialect", ["markdown", "gfm"])
def test_a_models_names_and_stars_come_out_unchanged(dialect):
    random = np.random.default_rng(0)
    data = {
        "g": TEXTS * 4,
        **dict(zip("xby", random.normal(size=(3, 4 * len(TEXTS))), strict=True)),
    }
    fit = rg.lm("I(y + 9 * x) ~ g + x * b * I(b^2) * I(x^2)", data)
    texts = through_pandoc(fit.summary().to_markdown(), dialect).texts
    assert {*fit.coef.index, "***", "Pr(>|t|)"} <= set(texts)
