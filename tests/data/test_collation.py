import regress as rg


def test_text_levels_sort_as_in_an_english_locale():
    labels = ["_x", "10", "9", "a", "Ab", "b", "é", "Ez", "f", "ø", "p"]
    assert rg.model_matrix("~ 0 + g", {"g": labels[::-1]}).columns.tolist() == [
        f"g{x}" for x in labels
    ]
    assert rg.model_matrix("~ 0 + C(g)", {"g": list("BAba")}).columns.str[-1].tolist() == list(
        "aAbB"
    )
