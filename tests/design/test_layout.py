"""Penalties stay with their terms, wherever those are laid out."""

import numpy as np
import pytest

from regress.design.layout import Layout, TermColumns


def term(label, width, *penalties):
    names = tuple(f"{label}{i}" for i in range(width))
    return TermColumns.of_numbers(label, names)._replace(penalties=penalties)


def test_a_layout_without_penalties_has_none():
    assert Layout.of([term("a", 2)], intercept=True).penalty() is None


def test_penalties_move_with_their_terms():
    first, second = np.array([[1.0, -1.0]]), np.array([[0.0, 2.0], [3.0, 0.0]])
    layout = Layout.of([term("a", 1), term("b", 2, first, second)], intercept=True)
    b = np.array([5.0, 7.0, 2.0, -1.0, 11.0])  # the last is y's
    assert np.sum((layout.penalty() @ b) ** 2) == pytest.approx(9 + 40)
    assert np.sum((layout.penalty([4, 0.5]) @ b) ** 2) == pytest.approx(4 * 9 + 0.5 * 40)
    alone = layout.emptied(False).followed_by(layout.terms[1:])
    assert alone.penalty().tolist() == [[1, -1, 0], [0, 2, 0], [3, 0, 0]]
