import copy
import hashlib
import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

RELEASED = Path(__file__).parents[1] / "released"


def double(values):
    return 2 * values


MODELS = {
    "transforms": lambda d: rg.lm(
        "log(w + u) ~ poly(x, 3) * h + ns(z, 3) + cut(u, c(0, 1, Inf)) + I(k^0.12345678901234567)",
        d,
    ),
    "options": lambda d: rg.lm(
        "y ~ . - u + offset(u)",
        d,
        weights="1/z",
        subset="k != 3",
        contrasts={"g": [[1, 0], [2, 1], [0, 5]]},
    ),
    "constants": lambda d: rg.lm(
        "y ~ double(x) + I(g %in% some) + pmin(z, top)",
        d,
        env={"double": double, "some": ["a"], "top": np.inf},
    ),
    "aliased": lambda d: rg.lm(
        "y ~ 0 + x + I(2 * x) + relevel(g, 'c') * h", d, subset=np.arange(12)
    ),
    "wide": lambda d: rg.lm("y ~ x * C(k) + z", mixed(20_000)),
    "stepped": lambda d: rg.step(rg.lm("y ~ x + u + z * h", d)),
    "ivreg": lambda d: rg.ivreg("y ~ x + g | I(x + z) + u + g", d),
}


def everything(fit, data):
    tables = [
        fit.coef,
        fit.vcov(),
        fit.confint(),
        fit.glance(),
        fit.predict(data, interval="prediction", se_fit=True),
    ]
    texts = [fit, fit.formula, fit.summary(), fit.summary()._repr_html_(), fit.equation()]
    if isinstance(fit, rg.LinearModel):
        tables += [fit.anova(type=kind).table for kind in (1, 2, 3)] + [fit.drop1().table]
        texts += [fit.steps]
    return [table.to_numpy().tobytes() for table in tables], list(map(str, texts))


@pytest.fixture
def saved(tmp_path):
    rg.lm("y ~ x + g", mixed()).save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_answers_bit_for_bit(tmp_path, name):
    data = mixed()
    data.loc[3, "x"] = np.nan
    fit, path = MODELS[name](data), tmp_path / "model.json"
    fit.save(path)
    loaded, first = rg.load(path, env={"double": double}), path.read_bytes()
    assert (
        everything(loaded, data)
        == everything(pickle.loads(pickle.dumps(fit)), data)
        == everything(fit, data)
    )
    loaded.save(path)
    assert path.read_bytes() == first


def printed_by(fit, auto):
    """Return what a model prints, and some predictions."""
    with_noise = isinstance(fit, rg.LinearModel | rg.InstrumentedModel) and not fit.absorbed
    predicted = fit.predict(auto[::80], interval="prediction" if with_noise else None).round(6)
    shown = fit if isinstance(fit, rg.PenalizedModel) else fit.summary()
    return f"{shown}\n" + predicted.to_csv(lineterminator="\n")


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("version-*.json")), ids=lambda path: path.name
)
def test_every_released_format_still_opens(auto, path):
    """Never change or remake these files: each is a model of Auto, and what it printed."""
    printed = printed_by(rg.load(path, env={"double": double}), auto)
    expected = path.with_suffix(".txt").read_text(encoding="utf-8")
    assert printed.split("\n\n", 1)[1] == expected.split("\n\n", 1)[1]


def test_the_current_format_has_a_released_file(saved):
    assert list(RELEASED.glob(f"version-{json.loads(saved.read_text())['version']}-*.json"))


def test_the_file_does_not_grow_with_the_rows(saved):
    size = saved.stat().st_size
    rg.lm("y ~ x + g", mixed(50_000), weights=np.ones(50_000), subset=np.arange(40_000)).save(saved)
    assert saved.stat().st_size < size + 200


@pytest.mark.parametrize(
    "call",
    [
        "residuals",
        "fitted",
        "predict()",
        "hatvalues()",
        "check()",
        "vcov('HC1')",
        "update('. ~ x')",
        "bootstrap()",
        "augment()",
        "model_matrix()",
        "cross_validate()",
    ],
)
def test_calls_that_need_the_rows_say_so(saved, call):
    with pytest.raises(rg.RegressError, match="needs the rows"):
        eval(f"fit.{call}", {"fit": rg.load(saved)})


def test_a_loaded_model_can_be_refitted_and_compared(saved):
    loaded, data = rg.load(saved), mixed()
    assert loaded.update(data=data).coef.equals(loaded.coef)
    smaller = rg.lm("y ~ x", data)
    assert_allclose(
        rg.anova(smaller, loaded).table, rg.anova(smaller, loaded.update(data=data)).table
    )
    with pytest.raises(rg.DataError, match="different rows"):
        rg.anova(rg.lm("y ~ x", mixed(seed=1)), loaded)


def test_an_own_function_must_be_supplied_again(saved):
    rg.lm("y ~ double(x)", mixed()).save(saved)
    with pytest.raises(rg.FormulaError, match="env="):
        rg.load(saved).predict({"x": [1]})


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:-20], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "[" * 100_000, "not a saved model"),
        (lambda text: "[1]", "not a model saved by regress"),
        (lambda text: text.replace('"used":300', '"used":301'), "edited"),
        (lambda text: text.replace('"version": 3', '"version": "3"'), "edited"),
        (lambda text: text.replace('"version": 3', '"version": 99'), "version 99, newer"),
    ],
)
def test_a_damaged_file_is_refused(saved, edit, message):
    saved.write_text(edit(saved.read_text()))
    with pytest.raises(rg.DataError, match=message):
        rg.load(saved)


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model.pop("rows"),
        lambda model: model["names"].pop(),
        lambda model: model["estimates"]["solution"]["$solution"]["kept"].append(9),
        lambda model: model["spec"]["terms"].update(terms=[[7]]),
        lambda model: model["estimates"]["solution"]["$solution"].update(rss=-1.0),
    ],
)
def test_damage_behind_a_good_checksum_is_refused(saved, damage):
    document = json.loads(saved.read_text())
    damage(document["model"])
    body = json.dumps(document["model"], separators=(",", ":")).encode()
    saved.write_text(json.dumps(document | {"sha256": hashlib.sha256(body).hexdigest()}))
    with pytest.raises(rg.DataError, match=r"damaged after it was saved \(\w+Error"):
        rg.load(saved)


@pytest.mark.parametrize("name", ["", "$number", "(weights)", "é😀", "a`b\\", "a\nb"])
def test_whatever_saves_loads(saved, name):
    data = mixed()[["y", "x", "g"]].rename(columns={"x": name}).replace({"g": {"a": name or "a"}})
    fit = rg.lm("y ~ .", data.astype({"g": object}))
    fit.save(saved)
    assert everything(rg.load(saved), data) == everything(fit, data)


def test_a_file_holds_nothing_that_names_rows(saved):
    data = mixed(9).assign(name=[f"Patient{i}" for i in range(9)]).set_index("name")
    env = {"some": data.index[:7], "one": "Patient3", "code": lambda name: name.str[-1].astype(int)}
    fit = rg.lm(
        "y ~ x + code(name)",
        data,
        subset="name %in% some & relevel(factor(name), one) != one",
        env=env,
    )
    fit.save(saved)
    assert "Patient" in str(fit.summary())
    assert "Patient" not in saved.read_text()


def test_save_respects_a_read_only_file_and_names_the_users_path(saved):
    fit, before = rg.lm("y ~ z", mixed()), saved.read_bytes()
    saved.chmod(0o444)
    for path in (saved, saved.parent, saved.parent / "absent" / "model.json"):
        with pytest.raises(OSError, match="Errno") as caught:
            fit.save(path)
        assert caught.value.filename == str(path)
    assert saved.read_bytes() == before


@pytest.mark.parametrize(
    "call",
    [
        "fit.summary(vcov=rg.cluster('k'))", "fit.test('x')", "fit.check()", "fit.boxcox()",
        "fit.durbin_watson()", "fit.bootstrap(n=5)", "fit.cross_validate()", "rg.step(fit)",
        "rg.compare(fit)", "fit.means('g')", "rg.subsets('y ~ x + g', d, env={'a': 'a secret'})",
        "rg.ivreg('y ~ x | I(x + z)', d).summary(vcov=rg.cluster('k'))",
    ],
)  # fmt: skip
def test_a_pickled_result_holds_only_the_columns_used(call):
    data = mixed().assign(note="a secret")
    result = eval(call, {"rg": rg, "d": data, "fit": rg.lm("I(y + 9) ~ x + g", data)})
    content = pickle.dumps(result)
    assert b"a secret" not in content
    assert data.u[:1].to_numpy().tobytes() not in content
    assert str(pickle.loads(content)) == str(result)


def test_indenting_the_file_does_no_harm(saved):
    saved.write_text(json.dumps(json.loads(saved.read_text()), indent=2))
    assert rg.load(saved).rank == 4


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def full(descriptor):
        raise OSError("disk full")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="disk full"):
        rg.lm("y ~ z", mixed()).save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ . - note"])
def test_a_pickle_keeps_the_rows_of_only_the_columns_used(formula):
    data = mixed().assign(note="a secret")
    fit = rg.lm(formula, data, env={"token": "a secret"})
    fit.update(". ~ . + I(note == 'x')")
    content = pickle.dumps(fit)
    assert b"a secret" not in content
    assert pickle.loads(content).update(". ~ x").rstudent().equals(rg.lm("y ~ x", data).rstudent())
    assert copy.deepcopy(fit).update(". ~ u").rank == 2


def test_an_older_cut_keeps_its_side_of_a_break_for_float32(saved):
    """It was fitted with float32's 16.2 above that break."""
    rg.load(RELEASED / "version-2-changed-functions.json").save(saved)
    new = {"acceleration": np.float32([16.1, 16.2, 16.3]), "weight": [3000] * 3, "year": [75] * 3}
    below, on, above = rg.load(saved).predict(new)
    assert below != on == above
