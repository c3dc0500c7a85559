"""The examples in the README and the docs give what they show."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NEEDS = {".plot": "matplotlib", "import dask": "dask.dataframe", "from sklearn": "sklearn"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


PAGES = [page for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")] if blocks(page, "pycon")]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_a_page_runs(page, tmp_path, monkeypatch):
    text = re.sub(r"\n+", "\n", "".join(blocks(page, "pycon")))  # a blank line ends an output
    for sign, module in NEEDS.items():
        if sign in text:
            pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples).failed == 0


def test_the_first_command_prints_what_the_readme_shows():
    readme = ROOT / "README.md"
    program = shlex.split(blocks(readme, "sh")[0])[-1]
    printed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", program], cwd=ROOT)
    assert printed.decode().split() == blocks(readme, "text")[0].split()


def test_ci_runs_the_test_command_of_the_readme():
    assert blocks(ROOT / "README.md", "sh")[1].strip() in (ROOT / ".ci" / "run").read_text()
