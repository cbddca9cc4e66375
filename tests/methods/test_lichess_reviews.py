"""Lichess's own figures for real games, against its evals graded with `--evals embedded`."""

import json
import math
from collections import defaultdict

import pytest

import plymill
from tests.methods.games import records

COLORS = ("white", "black")


def as_pgn(review):
    tags = {"Site": f"https://lichess.org/{review['id']}", "Result": "*"}
    if review["initial_fen"]:
        tags |= {"Variant": "Chess960", "FEN": review["initial_fen"], "SetUp": "1"}
    comments = [
        f"{{ [%eval {score['cp'] / 100 if 'cp' in score else '#' + str(score['mate'])}] }}"
        for score in review["evals"]
    ]
    moves = [
        f"{ply // 2 + 1}{'...' if ply % 2 else '.'} {san} {''.join(comments[ply : ply + 1])}"
        for ply, san in enumerate(review["moves"].split())
    ]
    return (
        "".join(f'[{tag} "{text}"]\n' for tag, text in tags.items()) + f"\n{' '.join(moves)} *\n\n"
    )


@pytest.fixture(scope="module")
def reviews(test_data):
    lines = (test_data / "reviews" / "lichess_reviews.ndjson").read_text().splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture(scope="module")
def connection(reviews, cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviews")
    (folder / "reviews.pgn").write_text("".join(map(as_pgn, reviews)))
    cli("grade", folder / "reviews.pgn", "--lake", folder / "lake", "--evals", "embedded")
    return plymill.connect(folder / "lake")


@pytest.fixture(scope="module")
def sides(reviews, connection):
    """Lichess's figures and ours, for each game and colour."""
    ours = {(row["game_id"], row["color"]): row for row in records(connection, "FROM player_games")}
    return [(review[color], ours[review["id"], color]) for review in reviews for color in COLORS]


@pytest.fixture(scope="module")
def plies(connection):
    by_game = defaultdict(list)
    for row in records(
        connection, "SELECT game_id, judgement, lichess_phase FROM plies ORDER BY ply"
    ):
        by_game[row["game_id"]].append(row)
    return by_game


def half_up(value):
    return None if value is None else math.floor(value + 0.5)


@pytest.mark.parametrize(
    ("theirs", "ours", "games"), [("accuracy", "accuracy_lichess", 59), ("acpl", "acpl", 454)]
)
def test_every_published_score_is_reproduced(sides, theirs, ours, games):
    pairs = [(side[theirs], half_up(row[ours])) for side, row in sides if side[theirs] is not None]
    assert len(pairs) == 2 * games
    assert [pair for pair in pairs if pair[0] != pair[1]] == []


def test_accuracy_by_phase_is_reproduced(sides):
    published = [(side["phases"], row) for side, row in sides if side.get("phases")]
    assert len(published) == 2 * 9
    for phases, row in published:
        for phase in ("opening", "middlegame", "endgame"):
            assert half_up(row[f"{phase}_accuracy_lichess"]) == phases.get(phase)


def test_every_published_division_is_reproduced(reviews, plies):
    divided = [review for review in reviews if review["division"] is not None]
    assert len(divided) == 62
    for review in divided:
        middle, end = (review["division"].get(name, math.inf) for name in ("middle", "end"))
        phases = [row["lichess_phase"] for row in plies[review["id"]]]
        assert phases == [
            "endgame" if ply >= end else "middlegame" if ply >= middle else "opening"
            for ply in range(1, len(phases) + 1)
        ]


def test_every_judgement_is_reproduced(reviews, plies):
    pairs = [
        (theirs and theirs.lower(), row["judgement"])
        for review in reviews
        for theirs, row in zip(review["judgements"] or [], plies[review["id"]], strict=False)
    ]
    assert sum(theirs is not None for theirs, _ in pairs) == 7455
    assert [pair for pair in pairs if pair[0] and pair[0] != pair[1]] == []
    # Lichess spares its engine's first choice, which a dump does not name.
    assert sum(ours is not None and not theirs for theirs, ours in pairs) == 185
