import io

import pytest

import regress as rg
from tests.simulate import mixed

pyplot = pytest.importorskip("matplotlib.pyplot")

DRAWINGS = {
    "line": lambda data, ax: rg.plots.fitted_line(
        rg.lm("y ~ x * g", data), interval="both", residuals=True, ax=ax
    ),
    "coefficients": lambda data, ax: rg.plots.coefficients(
        rg.lm("y ~ x + g", data), vcov="HC1", ax=ax
    ),
    "added": lambda data, ax: rg.plots.added_variable(rg.lm("y ~ x + g", data), "x", ax=ax),
    "means": lambda data, ax: rg.plots.means(rg.lm("y ~ g * h + x", data), "g", by="h", ax=ax),
    "terms": lambda data, ax: rg.plots.terms(rg.lm("y ~ ns(x, 3)", data), ax=ax).axes[0],
    "boxcox": lambda data, ax: rg.lm("z ~ x", data).boxcox().plot(ax=ax),
    "path": lambda data, ax: rg.lasso("y ~ x + z", data).plot(ax=ax),
    "contours": lambda data, ax: rg.plots.rss_contours(rg.lm("y ~ x + z", data), ax=ax),
    "samples": lambda data, ax: rg.plots.sampled_lines(rg.lm("y ~ x", data), seed=0, ax=ax),
    **{
        f"panel {i}": lambda data, ax, i=i: rg.lm("y ~ x", data, weights="k").plot(i, ax=ax).axes[0]
        for i in range(1, 10)
    },
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_plot_uses_the_axes_given_and_stays_small(name):
    style, ax = dict(pyplot.rcParams), pyplot.subplots()[1]
    assert DRAWINGS[name](mixed(30_000), ax) is ax
    assert ax.has_data()
    assert sum(len(line.get_xdata()) for line in ax.lines) < 10_000
    assert (dict(pyplot.rcParams), len(pyplot.get_fignums())) == (style, 1)


def test_the_plane_and_the_criteria_are_drawn():
    assert rg.plots.plane(rg.lm("y ~ x + z + g", mixed())).get_zlabel() == "y"
    path = rg.subsets("y ~ x + z + u + g + h", mixed())
    assert path.plot("bic").axes[0].lines[0].get_xdata() == path.table.bic.idxmin()


def test_names_are_never_read_as_mathematics():
    data = mixed().rename(columns={"x": r"$\bad$"}).replace({"g": {"a": "_a", "b": "$^$"}})
    fit = rg.lm(r"y ~ `$\\bad$` + g", data.set_axis([rf"$\no{i}$" for i in data.index]))
    ax = rg.plots.fitted_line(fit)
    for figure in (ax.figure, fit.plot(), rg.plots.coefficients(fit).figure):
        figure.savefig(io.BytesIO())  # bad mathematics would raise here
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_a", r"\$^\$", "c"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("rg.rq('y ~ x', d).plot(taus=[])", "at least one quantile"),
        ("rg.rq('y ~ x', d).plot([])", "no panel was chosen"),
        ("rg.lm('y ~ x', d).plot([])", "no panel was chosen"),
        ("rg.gam('y ~ s(x)', d).plot([])", "no panel was chosen"),
        ("rg.subsets('y ~ x', d).plot([])", "no panel was chosen"),
        ("rg.plots.terms(rg.lm('y ~ x', d), 1)", "each term must be a name"),
    ],
)
def test_a_choice_of_panels_that_is_empty_or_no_name_is_refused(call, message):
    with pytest.raises(rg.RegressError, match=message):
        eval(call, {"rg": rg, "d": mixed(101)})
