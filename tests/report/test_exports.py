import pytest

import regress as rg
from tests.simulate import mixed

FIT = rg.lm("y ~ x + g", mixed())
RESULTS = {  # each with something that it says beside its table
    "anova": (lambda: FIT.anova(type=2), "Type II"),
    "nested": (lambda: rg.anova(FIT.update(". ~ x"), FIT), "Model 2"),
    "hypothesis": (lambda: FIT.test("x = 1", vcov="HC1"), "HC1"),
    "check": (FIT.check, "Check of"),
    "test": (FIT.durbin_watson, "alternative hypothesis"),
    "bootstrap": (lambda: FIT.bootstrap(n=20), "20 resamples"),
    "validation": (lambda: FIT.cross_validate(folds=5), "5-fold"),
    "subsets": (lambda: rg.subsets("y ~ x + z", mixed()), "exhaustive"),
    "path": (lambda: rg.lasso("y ~ x + z", mixed()), "lasso("),
    "comparison": (lambda: rg.compare(FIT, FIT), "in brackets"),
    "summary": (lambda: FIT.summary(vcov="HC1"), "HC1"),
    "absorbed": (lambda: rg.lm("y ~ x | g", mixed()).summary(), "Absorbed: g"),
    "means": (lambda: FIT.means("g"), "At x ="),
    "effects": (lambda: FIT.average_effects(vcov="HC1"), "HC1"),
    "table": (lambda: rg.Table(FIT.means("g")), "At x ="),
}


@pytest.mark.parametrize("markup", ["markdown", "html", "latex"])
@pytest.mark.parametrize("name", RESULTS)
def test_every_table_keeps_its_notes_and_takes_the_same_options(name, markup):
    make, said = RESULTS[name]
    text = getattr(make(), f"to_{markup}")(caption="R&D", label="tab:a", notes=["One.", "Two."])
    escaped = r"R\&D" if markup == "latex" else "R&amp;D"
    assert all(part in text for part in (escaped, "tab:a"))
    assert text.index(said) < text.index("One.") < text.index("Two.")


def test_stars_bring_their_legend():
    assert "*** p &lt; 0.001" in FIT.anova().to_html()
    assert "p &lt;" not in rg.Table(FIT.confint()).to_html()


def test_labels_rename_rows_columns_and_the_index():
    labels = {"g": "Group", "a": "First", "Estimate": "Mean"}
    heading, _, first = rg.Table(FIT.means("g")).to_markdown(labels=labels).splitlines()[:3]
    assert (heading.split()[1:4:2], first.split()[1]) == (["Group", "Mean"], "First")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"label": "a}b"}, "key for references"),
        ({"labels": {"Residual": "Error"}}, "Did you mean 'Residuals'"),
        ({"labels": {"x": 1}}, "must be text"),
        ({"notes": [1]}, "list of texts"),
        ({"caption": 1}, "must be text"),
    ],
)
def test_bad_options_are_refused(option, message):
    with pytest.raises(rg.RegressError, match=message):
        FIT.anova().to_latex(**option)


def test_a_heading_must_be_text():
    with pytest.raises(rg.RegressError, match="heading must be text"):
        rg.Table(FIT.confint(), heading=5)


def cells(table, line):
    return [cell.strip() for cell in table.to_markdown().split("\n")[line].split("|")[1:-1]]


def test_a_confusion_table_says_which_way_it_runs():
    fit = rg.glm("I(x > 0) ~ z", mixed(), family="binomial")
    assert cells(fit.confusion(), 0) == ["Predicted", "Observed 0", "Observed 1"]


def test_a_table_of_one_row_has_no_row_number():
    fit = rg.lm("y ~ x", mixed())
    assert cells(fit.score(), 2)[0] == cells(fit.glance(), 2)[0] == ""


def test_steps_and_random_terms_have_the_exports():
    fit = rg.lmer("y ~ x + (1 | g)", mixed())
    steps = rg.step(rg.lm("y ~ x + z + u", mixed())).steps
    for table in (fit.variance_intervals(), fit.random_effects["g"], steps):
        assert "Our note" in table.to_latex(notes="Our note")
