"""Newton's search, on functions whose minima are known."""

from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from regress.errors import DataError
from regress.estimators.search import minimize


def point(value, gradient, hessian):
    return SimpleNamespace(value=value, gradient=np.array(gradient), hessian=np.array(hessian))


def valley(at):
    x, y = at
    return point(
        (1 - x) ** 2 + 100 * (y - x * x) ** 2,
        [-2 * (1 - x) - 400 * x * (y - x * x), 200 * (y - x * x)],
        [[2 - 400 * y + 1200 * x * x, -400 * x], [-400 * x, 200.0]],
    )


def quartic(a):
    return lambda t: point(a * t[0] ** 2 + t[0] ** 4, 2 * a * t + 4 * t**3, [2 * a + 12 * t**2])


def flattening(a):
    def criterion(t):
        first, second = a * np.exp(-t), np.exp(-2 * t)
        return point((first + second)[0], -first - 2 * second, [first + 4 * second])

    return criterion


@pytest.mark.parametrize("start", [(-1.2, 1), (0, 5), (30, -30)])
def test_a_curved_valley_is_followed_to_its_end(start):
    found = minimize(valley, np.array(start))
    assert found.parameters == pytest.approx([1, 1], abs=1e-6)
    assert found.free.all()


def test_a_bound_is_reached_exactly():
    found = minimize(valley, np.array([-1.2, 1]), upper=np.array([0.5, np.inf]))
    assert found.parameters[0] == 0.5
    assert found.parameters[1] == pytest.approx(0.25)
    assert found.free.tolist() == [False, True]


@pytest.mark.parametrize("curvature", [1, 1e-4, 0])
def test_a_root_of_zero_is_exactly_zero(curvature):
    found = minimize(quartic(curvature), np.ones(1), roots=np.array([True]))
    assert found.parameters[0] == 0
    assert not found.free[0]


def test_a_maximum_is_left_although_its_gradient_is_zero():
    found = minimize(quartic(-0.02), np.zeros(1), roots=np.array([True]))
    assert abs(found.parameters[0]) == pytest.approx(0.1)


def test_a_minimum_at_infinity_takes_few_steps():
    criterion = Mock(wraps=flattening(1))
    found = minimize(criterion, np.zeros(1), lower=-30, upper=30)
    assert found.parameters[0] == 30
    assert criterion.call_count < 12


def test_a_shallow_minimum_is_not_taken_for_one_at_infinity():
    found = minimize(flattening(-0.01), np.zeros(1), lower=-30, upper=30)
    assert found.parameters[0] == pytest.approx(np.log(200), abs=1e-4)


def test_a_step_to_where_the_criterion_is_undefined_is_halved():
    def barrier(t):
        return point(t[0] - np.log(t[0]) if t[0] > 0 else np.nan, 1 - 1 / t, [1 / t**2])

    assert minimize(barrier, np.array([4.0])).parameters == pytest.approx([1])


def test_nothing_to_search_for():
    assert minimize(lambda t: point(3.0, t, np.zeros((0, 0))), np.zeros(0)).point.value == 3


@pytest.mark.parametrize(
    "criterion",
    [
        lambda t: point(-t[0], [-1.0], [[0.0]]),
        lambda t: point(t[0] ** 2, -2 * t, [[2.0]]),
        lambda t: point(np.nan, t, [[1.0]]),
    ],
    ids=["unbounded", "wrong gradient", "undefined"],
)
def test_a_search_that_fails_is_an_error(criterion):
    with pytest.raises(DataError, match="the smoothness did not converge"):
        minimize(criterion, np.ones(1), subject="the smoothness")
