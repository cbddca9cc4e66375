import pytest

from plymill import RunEstimate
from plymill.cli.summary import summary_text
from plymill.schemas.selection import Selection
from tests.harness.dumps import dump, game, movetext
from tests.harness.inline import grade_embedded


@pytest.mark.parametrize(
    ("hours", "size", "words"),
    [
        (26_280, 3e11, "About 26,300 core-hours and 300 GB"),
        (0.5, 999_700, "About 30 core-minutes and 1 MB"),
        (0.001, 20, "About 3.6 core-seconds and 20 B"),
    ],
)
def test_an_estimate_is_in_plain_numbers_and_names_its_sample(hours, size, words):
    sample = Selection(sample=0.00001, seed=7)
    text = summary_text(RunEstimate("a", 9, 9, 0, 0, 0, {}, {}, (), 1, hours, size, sample))
    assert words in text
    assert "Sample: 0.00001 of the games, seed 7." in text


def test_a_dump_without_any_evals_says_what_to_do(tmp_path):
    plain = game(1, moves=movetext(1, evals=False))
    none = grade_embedded(dump(tmp_path / "a.pgn", [plain]), tmp_path / "lake")
    some = grade_embedded(dump(tmp_path / "b.pgn", [plain, 2]), tmp_path / "lake")
    assert "Without --evals embedded" in summary_text(none)
    assert "Without --evals embedded" not in summary_text(some)
    assert f"--run {some.run}" in summary_text(some)
