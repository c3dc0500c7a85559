"""Estimators that exist only here show that a new one brings its mathematics and nothing else."""

import inspect
import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import regress as rg
from regress.api import registry
from regress.api.fitting import fit_request, read_call
from regress.api.mixins.assumptions import Assumptions
from regress.api.mixins.diagnostics import Diagnostics
from regress.api.mixins.inference import Inference
from regress.api.mixins.margins import Margins
from regress.api.mixins.refitting import Refitting
from regress.api.mixins.reporting import Reporting
from regress.api.mixins.selection import Selection
from regress.api.mixins.variation import Variation
from regress.design.request import Options
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit, Meat
from regress.estimators.freedom import Satterthwaite
from regress.estimators.glm.estimator import Generalized
from regress.estimators.glm.families import family_named
from regress.estimators.glm.iteration import Control
from regress.estimators.links import InverseLink
from regress.estimators.parameters import Parameters
from regress.inference.sandwich import Sandwich
from regress.linalg.coefficients import Coefficients
from tests.simulate import outcomes

DATA = outcomes(120)


def fitted(model, estimator, formula, data=DATA):
    request, snapshot = read_call(estimator, formula, data, Options())
    return model(fit_request(estimator, request, snapshot, {}, None))


class EveryCall(
    Inference,
    Margins,
    Reporting,
    Diagnostics,
    Assumptions,
    Selection,
    Variation,
    Refitting,
    rg.Model,
):
    """A model that offers all the calls, whatever its fit claims."""


class Ridge(Generalized):
    """Logistic regression, with 8 times the squared slopes added to the deviance."""

    def penalty(self, layout):
        return np.sqrt(8) * np.eye(len(layout.names) + 1)[layout.intercept : -1]


class TestAFixedPenalty:
    @staticmethod
    def ridge(formula, data=DATA, **options):
        estimator = Ridge(family_named("binomial", None), Control(tol=1e-12))
        return fitted(rg.GeneralizedModel, estimator, formula, data).update(**options)

    @staticmethod
    def dense(matrix, offset=0.0, free=1):
        """Return the coefficients, the deviance, the effective df and the penalized deviance."""
        y, b = DATA.won.to_numpy(float), np.zeros(matrix.shape[1])
        penalty = 8 * np.diag(np.arange(len(b)) >= free)
        for _ in range(30):
            mu = special.expit(matrix @ b + offset)
            information = matrix.T * (mu * (1 - mu)) @ matrix
            b += np.linalg.solve(information + penalty, matrix.T @ (y - mu) - penalty @ b)
        deviance = -2 * np.log(np.where(y, mu, 1 - mu)).sum()
        df = np.trace(np.linalg.solve(information + penalty, information))
        return b, deviance, df, deviance + b @ penalty @ b

    @pytest.mark.parametrize("method", ["auto", "qr"])
    def test_the_rank_sees_it_and_the_deviance_does_not(self, method):
        fit = self.ridge("won ~ x + I(2 * x) + g", method=method)
        b, deviance, df, _ = self.dense(fit.model_matrix().to_numpy())
        assert_allclose([*fit.coef, fit.deviance, fit.df_residual], [*b, deviance, 120 - df], 1e-6)
        assert fit.aic == pytest.approx(deviance + 2 * df)
        assert f"on {120 - df:.2f}  degrees of freedom" in str(fit.summary())

    def test_drop1_keeps_it(self):
        fit = self.ridge("won ~ x + g")
        matrix, table = fit.model_matrix().to_numpy(), fit.drop1().table
        whole, *others = (self.dense(matrix[:, at]) for at in ([0, 1, 2, 3], [0, 2, 3], [0, 1]))
        assert_allclose(table["Deviance"], [each[1] for each in (whole, *others)], 1e-6)
        assert_allclose(table["Df"][1:], [whole[2] - each[2] for each in others], 1e-4)

    def test_confint_keeps_it(self):
        fit = self.ridge("won ~ x + g")
        matrix = fit.model_matrix().to_numpy()
        for end in fit.confint("gb").iloc[0]:
            rise = self.dense(matrix[:, [0, 1, 3]], end * matrix[:, 2])[3] + 8 * end**2
            assert rise - self.dense(matrix)[3] == pytest.approx(3.841459, rel=1e-4)

    def test_absorbed_effects_stay_free(self):
        fit = self.ridge("won ~ x + z | g")
        b, deviance, df, _ = self.dense(rg.model_matrix("~ g + x + z", DATA).to_numpy(), free=3)
        assert_allclose(
            [*fit.coef, fit.deviance, fit.df_residual], [*b[3:], deviance, 120 - df], 1e-6
        )

    def test_resamples_and_partitions_keep_it(self):
        fit = self.ridge("won ~ x + g")
        first = self.ridge("won ~ x + g", DATA[1:]).predict(DATA[:1]).item()
        assert fit.cross_validate().predictions[0] == pytest.approx(first)
        frame = pytest.importorskip("dask.dataframe").from_pandas(DATA, npartitions=2)
        assert_allclose(self.ridge("won ~ x + g", frame).coef, fit.coef)

    def test_it_ends_separation(self):
        assert np.isfinite(self.ridge("I(x > 5) ~ x").coef).all()


class Welch(Sandwich):
    """Each level of g has its own variance, so that each contrast has its own df."""

    is_repeatable = False

    def options(self):
        return {}

    def draws(self, rows):
        raise NotImplementedError

    def estimate(self, regression):
        rows = regression.fit.sample.rows("this")
        *coordinates, residuals = np.hstack([b for _, b in regression.scoring.blocks(rows)])
        parts, forms = [], []
        for at in (rows.values["g"] == level for level in range(3)):
            own = np.array(coordinates)[:, at]
            parts.append(residuals[at].var(ddof=1) * own @ own.T)
            forms.append(parts[-1] / np.sqrt(at.sum() - 1))
        return Meat(sum(parts), Satterthwaite(sum(parts), np.array(forms)), "Welch's", "Welch")


class TestDegreesOfFreedomThatVary:
    DATA = DATA.assign(y=DATA.y * DATA.g.map({"a": 1, "b": 3, "c": 0.2}).astype(float))[:40]
    A, B, C = (each.y for _, each in DATA.groupby("g"))
    ONE, TWO = stats.ttest_1samp(A, 0), stats.ttest_ind(B, A, equal_var=False)

    @pytest.fixture(params=["live", "saved", "pickled"])
    def fit(self, request, tmp_path):
        fit = rg.lm("y ~ g", self.DATA, vcov=Welch())
        fit.save(tmp_path / "fit.json")
        others = {
            "saved": rg.load(tmp_path / "fit.json"),
            "pickled": pickle.loads(pickle.dumps(fit)),
        }
        return others.get(request.param, fit)

    def test_coefficients(self, fit):
        expected = [[each.df, each.pvalue] for each in (self.ONE, self.TWO)]
        assert_allclose(fit.summary().coefficients[["df", "Pr(>|t|)"]][:2], expected)
        assert_allclose(fit.tidy()[["df", "p_value"]][:2], expected)
        assert_allclose(fit.p_values["gb"], self.TWO.pvalue)
        assert_allclose(fit.confint("gb").iloc[0], self.TWO.confidence_interval())
        assert f"{self.TWO.df:.2f}" in str(fit.summary())
        assert "t-statistic" in fit.summary().to_markdown(layout="book")
        low, high = self.TWO.confidence_interval()
        assert f"{low:.2f}, {high:.2f}" in str(rg.compare(fit, conf_int=True, digits=2))

    def test_means_and_effects(self, fit):
        ends = [self.TWO.df, *self.TWO.confidence_interval()]
        for table in (fit.pairwise("g", adjust="none"), fit.average_effects(), fit.estimate("gb")):
            assert_allclose(table[["df", "lwr", "upr"]].iloc[0], ends)
        assert_allclose(fit.means("g")["df"], [len(each) - 1 for each in (self.A, self.B, self.C)])
        ranges = abs(self.TWO.statistic) * 2**0.5  # Games and Howell's test
        tukey = stats.studentized_range.sf(ranges, 3, self.TWO.df)
        assert fit.pairwise("g")["p adj"].iloc[0] == pytest.approx(tukey, rel=1e-5)

    def test_predictions(self, fit):
        found = fit.predict({"g": ["a", "c"]}, interval="confidence")[["lwr", "upr"]]
        each = [stats.ttest_1samp(own, 0).confidence_interval() for own in (self.A, self.C)]
        assert_allclose(found, each)
        terms = fit.predict({"g": ["a"]}, type="terms", interval="confidence")
        shares = self.DATA.g.value_counts(normalize=True)
        same = fit.estimate(f"-{shares['b']} * gb - {shares['c']} * gc")
        assert_allclose(terms.iloc[0], same[["Estimate", "lwr", "upr"]].iloc[0], 1e-6)

    def test_joint_tests(self, fit):
        assert (fit.test("gb").df[1], fit.test("gb").p_value) == pytest.approx(
            (self.TWO.df, self.TWO.pvalue)
        )
        parts = [
            np.outer(own, own) * y.var() / len(y)
            for own, y in (([1, 1], self.A), ([1, 0], self.B), ([0, 1], self.C))
        ]
        values, vectors = np.linalg.eigh(sum(parts))
        counts = [len(y) - 1 for y in (self.A, self.B, self.C)]
        spread = sum(
            np.diag(vectors.T @ p @ vectors) ** 2 / n for p, n in zip(parts, counts, strict=True)
        )
        mean = sum(df / (df - 2) for df in values**2 / spread)
        joint = fit.test("g")
        assert joint.df == pytest.approx((2, 2 * mean / (mean - 2)))
        assert fit.summary().f_test.df == pytest.approx(joint.df)
        for table in (fit.anova(type=2).table, fit.drop1().table):
            assert_allclose(table.loc["g", ["DenDF", "Pr(>F)"]], [joint.df[1], joint.p_value])
        assert fit.anova(type=3).table.loc["g", "F value"] == pytest.approx(joint.statistic)

    def test_nested_models_and_slopes(self):
        small, large = (rg.lm(f, self.DATA, vcov=Welch()) for f in ("y ~ g", "y ~ g + x"))
        df = large.summary().coefficients.loc["x", "df"]
        assert rg.anova(small, large).table["DenDF"].iloc[1] == pytest.approx(df)
        assert large.slopes("x")["df"].item() == pytest.approx(df)


@dataclass(frozen=True)
class Huber(Estimator):
    """An estimator that claims nothing."""

    name = "huber"

    def solve(self, design):
        matrix, y = design.matrix().to_numpy(), design.sample.rows("this").y
        start = np.zeros(matrix.shape[1])
        found = optimize.least_squares(lambda b: y - matrix @ b, start, loss="huber").x
        return Fit(**design._asdict(), estimator=self, estimates=Coefficients.of(found))

    @classmethod
    def restore(cls, design, state, absorbed):
        return Fit(**cls().restored_fields(design, state))


class HuberModel(EveryCall):
    _estimator = Huber


class TestClaimingNothing:
    FIT = fitted(HuberModel, Huber(), "y ~ x + g")
    # What follows from the coefficients alone.
    FREE = (
        "absorbed augment coef equation fitted formula glance model_matrix nobs predict rank "
        "residuals save steps tidy update without"
    )
    ARGUMENTS = dict.fromkeys(["add1", "estimate", "slopes", "test"], ("x",))

    @pytest.mark.parametrize("name", sorted({n for n in dir(FIT) if n[0] != "_"} - {*FREE.split()}))
    def test_every_other_call_is_refused_by_name(self, name):
        def call():
            found = getattr(self.FIT, name)
            needed = [
                each
                for each in inspect.signature(found).parameters.values()
                if each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD
            ]
            found(*self.ARGUMENTS.get(name, ["g"] * len(needed)))

        with pytest.raises(rg.RegressError, match=r"a model from huber\(\) has no [a-z]"):
            call()

    @pytest.mark.parametrize("options", [{"interval": "prediction"}, {"se_fit": True}])
    def test_so_are_the_errors_of_predictions(self, options):
        with pytest.raises(rg.RegressError, match=r"huber\(\) has no standard errors"):
            self.FIT.predict(DATA, **options)

    def test_so_are_the_functions_of_models(self):
        for function in (rg.step, rg.anova):
            with pytest.raises(rg.RegressError, match=r"huber\(\) has no"):
                function(self.FIT)

    def test_one_registration_saves_it(self, tmp_path, monkeypatch):
        self.FIT.save(path := tmp_path / "fit.json")
        with pytest.raises(rg.DataError, match="from the estimator 'huber'") as refusal:
            rg.load(path)
        assert "damaged" not in str(refusal.value)
        monkeypatch.setitem(registry.MODELS, "huber", f"{__name__}:HuberModel")
        expected = self.FIT.model_matrix() @ self.FIT.coef
        assert_allclose(rg.load(path).predict(DATA), expected)
        assert_allclose(self.FIT.residuals, DATA.y - expected)
        assert self.FIT.update(". ~ x").coef.index.tolist() == ["(Intercept)", "x"]


def test_a_claim_of_scores_must_bring_its_own():
    with pytest.raises(TypeError, match="Override `working` or `scoring`"):
        type("Careless", (Fit,), {"claims": frozenset(["errors", "scores"])})


class TestAbsorbingIsOptIn:
    def test_a_new_estimator_refuses_a_bar(self):
        with pytest.raises(rg.FormulaError, match=r"huber\(\) cannot absorb"):
            fitted(HuberModel, Huber(), "y ~ x | g")

    @pytest.mark.parametrize("change", [{"absorb": "g"}, {"formula": ". ~ . | g"}])
    @pytest.mark.parametrize("function", ["rlm", "rq", "loess", "gam"])
    def test_update_is_no_way_round(self, function, change):
        with pytest.raises(rg.RegressError, match="absorb"):
            getattr(rg, function)("y ~ x", DATA).update(**change)

    def test_nor_is_the_option(self):
        with pytest.raises(rg.FormulaError, match="absorbs no effects"):
            rg.glm("won ~ x", DATA, family="binomial", firth=True, absorb="g")

    def test_loess_checks_the_formula_that_update_makes(self):
        with pytest.raises(rg.FormulaError, match="no offset"):
            rg.loess("y ~ x", DATA).update(". ~ . + offset(z)")


class Difference(InverseLink):
    """Two classes, of which the log odds are the second equation less the first."""

    name, classes = "difference", ("lost", "won")

    def mean(self, eta):
        return special.softmax(eta, axis=1)

    def jacobian(self, eta):
        return self.mean(eta).prod(axis=1)[:, None, None] * np.array([[1, -1], [-1, 1]])

    def jacobian_slope(self, eta, move):
        change = (1 - 2 * self.mean(eta)[:, 1]) * (move[:, 1] - move[:, 0])
        return self.jacobian(eta) * change[:, None, None]


class TwoClassFit(Fit):
    claims = frozenset(["errors", "mean errors"])
    link = Difference()

    @property
    def parameters(self):
        own = np.arange(len(self.layout.names))
        return Parameters(self.layout, [f"won:{n}" for n in self.layout.names], own, 0 * own + 1)


class TwoClasses(Huber):
    def solve(self, design):
        logit = Generalized(family_named("binomial", None), Control()).solve(design)
        estimates = Coefficients.of(logit.coefficients, logit.estimates.root)
        return TwoClassFit(**design._asdict(), estimator=self, estimates=estimates)


def test_two_classes_give_what_one_chance_gives():
    formula = "won ~ x * g + offset(0 * x)"
    fit, logit = fitted(EveryCall, TwoClasses(), formula), rg.glm(formula, DATA, family="binomial")
    both, one = fit.predict(DATA, se_fit=True), logit.predict(DATA, se_fit=True)
    assert_allclose(both.xs("won", axis=1, level=1), one)
    assert_allclose(fit.predict(DATA)["lost"], 1 - one["fit"])
    for call in (lambda f: f.means("g"), lambda f: f.slopes("x"), lambda f: f.average_effects()):
        assert_allclose(call(fit).xs("won", level=-1).iloc[:, :2], call(logit).iloc[:, :2])
    assert fit.test("won:x = won:gb").statistic == pytest.approx(logit.test("x = gb").statistic)
    for kind in (1, 2, 3):
        expected = logit.anova(type=kind, vcov=logit.vcov()).table
        pd.testing.assert_frame_equal(fit.anova(type=kind).table, expected)
