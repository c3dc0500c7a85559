"""LaTeX, as pdflatex sets it."""

import re
import shutil
import subprocess
import unicodedata

import pandas as pd
import pytest

import regress as rg
from regress.report.latex import joined
from regress.report.markup import export
from regress.report.sections import Sheet
from tests.simulate import mixed

needs_tex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="there is no TeX"
)
AWKWARD = "[a]*_%$&#{~}^\\|<>\"'` -- Łódź ą þ «x» α Ω ≤ ± µ ² e\u0301 \x07"


def typeset(folder, body, *options):
    """Compile with booktabs alone, and return the text of the pages."""
    opening = r"\documentclass{article}\usepackage{booktabs}\pagestyle{empty}\begin{document}"
    (folder / "t.tex").write_text(f"{opening}\n{body}\n\\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert run.returncode == 0, run.stdout
    command = ["pdftotext", *options, "t.pdf", "-"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8").stdout


@needs_tex
def test_every_kind_of_table_compiles(tmp_path):
    data = mixed().rename(columns={"x": "[a]_%$&"}).replace({"g": {"b": AWKWARD}})
    fit = rg.lm("y ~ `[a]_%$&` * g + I(z^2)", data)
    results = [
        rg.compare(fit, fit, caption=AWKWARD, labels={"g": "\\G"}, stars={"†": 0.1, "a": 0.01}),
        rg.compare(fit, fit, conf_int=True), fit.anova(), fit.check(), fit.durbin_watson(),
        rg.Table(fit.pairwise("g")), rg.Table(fit.tidy()), rg.Table(pd.DataFrame({"n": []})),
    ]  # fmt: skip
    tables = [each.to_latex(label=f"t:{i}", notes=AWKWARD) for i, each in enumerate(results)]
    body = [*tables, fit.summary().to_latex(), f"${fit.equation(latex=True)}$"]
    assert "Table 8" in typeset(tmp_path, "\n\\clearpage\n".join(body))
    assert r"\newlabel{t:7}{{8}" in (tmp_path / "t.aux").read_text("utf-8")


@needs_tex
def test_text_is_set_as_it_is_and_raw_latex_as_mathematics(tmp_path):
    texts = ["[a]*%$&#", "a--b---c", 'g=="x"', "<b>|{}", "Zürich", "α≤β", r"$\beta$"]
    table = rg.Table(pd.DataFrame({"n": 1}, [*texts, "raw"]))
    page = typeset(tmp_path, table.to_latex(labels={"raw": rg.latex(r"$\gamma$")}), "-layout")
    lines = unicodedata.normalize("NFC", page).replace(" ", "").split()
    assert lines == ["n", *(f"{text}1" for text in [*texts, "γ"])]


@needs_tex
def test_decimal_points_are_in_line(tmp_path):
    cells = ["-1234.5***", "(0.25)", "7.125*", "< 2.2e-16", "(-3.5e+05)", "0.00001†", "1.5e-07**"]
    sheet = Sheet(["a"] * len(cells), ["heading"], [cells], marks=["†"])
    latex = export(sheet, "latex")
    # TeX records where it sets each point that is not a phantom.
    place = r"\\pdfsavepos\\write-1{at \\the\\pdflastxpos}."
    typeset(tmp_path, re.sub(r"(?<=\d)\.(?=\d)", place, latex))
    places = [*map(int, re.findall(r"^at (\d+)", (tmp_path / "t.log").read_text("latin-1"), re.M))]
    assert len(places) == len(cells)
    assert max(places) - min(places) < 0.6 * 65536  # of a point


@needs_tex
def test_a_long_note_wraps_within_the_page(tmp_path):
    table = rg.lm("y ~ x", mixed()).anova().to_latex(notes="A remark that goes on. " * 30)
    assert typeset(tmp_path, table).split().count("remark") == 30
    assert "Overfull" not in (tmp_path / "t.log").read_text("latin-1")


def test_rules_fall_between_the_parts_of_a_table():
    fit = rg.lm("y ~ x", mixed())

    def starts(result):
        lines = result.to_latex().partition(r"\bottomrule")[0].splitlines()[1:]
        return [line.partition(" &")[0] for line in lines]

    top, rule = [r"\toprule", "", r"\midrule"], r"\midrule"
    assert starts(fit.summary()) == [*top, "(Intercept)", "x"]
    assert starts(fit.anova()) == [*top, "x", "Residuals"]
    found = starts(rg.compare(fit, fit, statistics="nobs"))
    at = found.index("(Intercept)")
    assert found[at - 1 : at + 5] == [rule, "(Intercept)", "", "x", "", rule]
    assert starts(rg.compare(fit, statistics=[]))[-1] != rule


def test_numbers_have_true_signs_powers_and_raised_stars():
    latex = export(Sheet("abc", ["x"], [["-1.5***", "<2e-16", "[-1e-05, Inf]"]]), "latex")
    for math in ("$-1.5^{***}$", r"${<}2{\times}10^{-16}$", r"$[-1{\times}10^{-5}, \infty]$"):
        assert math in latex


def test_raw_latex_is_raw_only_in_latex_and_only_in_its_own_part():
    name = joined(" × ", [rg.latex("$a_1$"), "5%"])
    sheet = Sheet([name], ["x"], [["1"]])
    assert r"$a_1$ $\times$ 5\% &" in export(sheet, "latex")
    assert r"\$a\_1\$ × 5%" in export(sheet, "markdown")


@needs_tex
def test_intervals_and_phrases_take_two_lines_to_fit_the_page(tmp_path):
    auto, seats = rg.datasets.load("Auto"), rg.datasets.load("Carseats")
    classes = rg.multinom("ShelveLoc ~ Sales", seats)
    results = [
        rg.compare([rg.lm("mpg ~ weight + horsepower", auto)] * 5, conf_int=True),
        rg.compare(classes, classes, conf_int=True),
        rg.gam("mpg ~ year + s(weight)", auto).summary(),
    ]
    text = typeset(tmp_path, "\n\n".join(rf"\noindent {each.to_latex()}" for each in results))
    assert "Smooth terms" in text
    assert "Overfull" not in (tmp_path / "t.log").read_text("latin-1")
