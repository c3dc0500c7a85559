"""A module leads to its tests: those of regress/a/b.py are in tests/a/test_b.py."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
BY_SUBJECT = {"across", "project", "tools"}


def names_a_module(test):
    """Whether a path within tests/ is named for a module or a subpackage in the same folder."""
    folder, name = ROOT / "regress" / test.parent, test.stem.removeprefix("test_")
    return (folder / f"{name}.py").exists() or (name == test.parent.name and folder.is_dir())


def test_each_file_of_tests_is_named_for_a_module():
    tests = [path.relative_to(ROOT / "tests") for path in ROOT.glob("tests/**/test_*.py")]
    mirrored = [test for test in tests if test.parts[0] not in BY_SUBJECT]
    assert mirrored
    assert [test for test in mirrored if not names_a_module(test)] == []


def test_a_wrong_name_or_folder_is_noticed():
    assert not names_a_module(Path("inference/test_odds_and_ends.py"))
    assert not names_a_module(Path("margins/test_clusters.py"))
    assert not names_a_module(Path("extras/test_extras.py"))
