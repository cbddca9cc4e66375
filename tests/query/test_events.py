"""A game's year, tournament, round and rating pool, and filters on dates that are partly known."""

import datetime
import shutil

import duckdb
import pytest

import plymill
from plymill.api.querying import export_script
from tests.harness.dumps import dump, files_with, movetext
from tests.harness.inline import grade_embedded
from tests.harness.older import downgrade

PEOPLE = {"White": "Ahl, Ana", "Black": "Berg, Bo"}
ACCOUNTS = {"White": "ana", "Black": "bo"}
BROADCAST = "https://lichess.org/broadcast/spring-open-2022/round-7/aaaaaaaa/"
ARENA = "https://lichess.org/tournament/abcdefgh"
# Each game's tags, then its year, tournament, round and pool.
CASES = [
    ({"Event": "Match", "Date": "1972.??.??", "Round": "3.12", **PEOPLE}, 1972, "Match", 3, "fide"),
    ({"event": "Match", "DATE": "1972.07.??", "round": "4", **PEOPLE}, 1972, "Match", 4, "fide"),
    ({"Event": "Open, Round 2", "Date": "197?.??.??", **PEOPLE}, None, "Open", 2, "fide"),
    ({"Date": "01/02/1974", "Round": "1", "White": "Ahl", "Black": "Berg"}, 1974, None, 1, "fide"),
    ({"Date": "1975.12.31", "Site": "https://example.org/a", **PEOPLE}, 1975, None, None, "fide"),
    ({"Event": "?", "Date": "????.??.??", "Round": "-", **ACCOUNTS}, None, None, None, None),
    (
        {"Site": "https://lichess.org/study/aaaaaaaa/bbbbbbbb", "UTCDate": "1973.01.02", **PEOPLE},
        *(None, None, None, "fide"),
    ),
    (
        {"Event": "Round 7: Ahl - Berg", "Site": f"{BROADCAST}b0000001", **ACCOUNTS},
        *(None, "spring-open-2022", 7, "fide"),
    ),
    (
        {"Event": "Lund - Malmo", "BroadcastName": "League", "GameURL": f"{BROADCAST}b0000002"},
        *(None, "League", 7, "fide"),
    ),
    ({"Event": "Cup", "Site": "chess.com INT", **ACCOUNTS}, None, "Cup", None, "fide"),
    ({"Site": "Chess.com", "WhiteFideID": "1234", **ACCOUNTS}, None, None, None, "fide"),
    ({"Event": "Live Chess", "Site": "Chess.com", **ACCOUNTS}, None, None, None, "chess.com"),
    (
        {"Event": f"Rated Blitz tournament {ARENA}", "Site": "https://lichess.org/g0000001"},
        *(None, ARENA, None, "lichess.org"),
    ),
    (
        {"Site": "https://lichess.org/g0000002", "UTCDate": "2024.03.05", "Variant": "Chess960"}
        | {"FEN": "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"},
        *(2024, None, None, "lichess.org/chess960"),
    ),
    ({"Event": "Rated Blitz game", **ACCOUNTS}, None, None, None, "lichess.org"),
    ({"Event": "Rated game", "Site": "https://example.org/b"}, None, None, None, "example.org"),
    ({"Event": "Club", "RatingPool": "USCF", **PEOPLE}, None, "Club", None, "uscf"),
    ({"Round": "1", "White": "Engine 2.1", "Black": "Engine 2.2"}, None, None, 1, None),
]
COLUMNS = "year, tournament, round_number, rating_pool"
EXPECTED = [tuple(case[1:]) for case in CASES]


def pgn(number, tags):
    """White's rating is 1000 plus the game's number."""
    tags = tags | {"WhiteElo": 1000 + number, "BlackElo": 2000 + number, "UTCTime": "10:20:30"}
    header = "".join(f'[{name} "{value}"]\n' for name, value in tags.items())
    return f"{header}\n{movetext(number, 4)} *\n\n"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    games = [pgn(number, case[0]) for number, case in enumerate(CASES)]
    return dump(tmp_path_factory.mktemp("events") / "a.pgn", games)


@pytest.fixture(scope="module")
def lake(archive):
    grade_embedded(archive, archive.parent / "lake")
    return archive.parent / "lake"


def ask(lake, query, **options):
    with plymill.connect(lake, **options) as connection:
        return connection.sql(query).fetchall()


def numbers(lake, **options):
    query = "SELECT white_elo - 1000 FROM games ORDER BY ALL"
    return [number for (number,) in ask(lake, query, **options)]


@pytest.mark.parametrize(
    "form", ["current", "shell", pytest.param("older", marks=pytest.mark.slow)]
)
def test_each_view_has_the_games_event(lake, form, tmp_path):
    if form == "older":
        downgrade(lake := shutil.copytree(lake, tmp_path / "lake"))
    in_shell = form == "shell"
    connection = (
        duckdb.connect().execute(export_script(lake)) if in_shell else plymill.connect(lake)
    )
    for rows in (
        "games ORDER BY white_elo",
        "player_games WHERE color = 'black' ORDER BY rating",
        "moves WHERE ply = 3 ORDER BY mover_rating",
    ):
        assert connection.sql(f"SELECT {COLUMNS} FROM {rows}").fetchall() == EXPECTED, rows
    query = """
    SELECT DISTINCT color, opponent_elo - mover_rating, max(game_utc_time) OVER ()
    FROM method_moves('mq') ORDER BY ALL"""
    time = datetime.time(10, 20, 30)
    assert connection.sql(query).fetchall() == [("black", -1000, time), ("white", 1000, time)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("since", "until", "kept"),
    [
        ("1970", "1975", [0, 1, 3, 4]),
        ("1970", "1979", [0, 1, 2, 3, 4]),
        ("1972-07", "1975-12-30", [1, 3]),
        ("1972-07-02", None, [3, 4, 13]),
    ],
)
def test_a_date_passes_if_every_day_that_it_can_mean_does(
    archive, lake, tmp_path, since, until, kept
):
    days = {"since": since, "until": until}
    grade_embedded(archive, tmp_path / "graded", **days)
    plymill.export(lake, tmp_path / "exported", **days)
    assert numbers(tmp_path / "graded") == numbers(tmp_path / "exported") == kept


@pytest.mark.slow
def test_a_table_has_the_same_dates(tmp_path):
    rows = [f"{date},{1000 + n},{movetext(n, 4)}" for n, date in enumerate(["1972", "1969", "?"])]
    (tmp_path / "a.csv").write_text("\n".join(["Date,WhiteElo,movetext", *rows]))
    grade_embedded(tmp_path / "a.csv", tmp_path / "lake", since="1970", until="1975")
    assert ask(tmp_path / "lake", "SELECT year, white_elo FROM games") == [(1972, 1000)]


@pytest.mark.slow
def test_a_date_is_deleted_once_every_day_that_it_can_mean_is(lake, tmp_path):
    lake = shutil.copytree(lake, tmp_path / "lake")
    for until, deleted in (("1972-07", {1}), ("1972", {0, 1})):
        plymill.delete(lake, until=until)
        assert set(range(len(CASES))) - set(numbers(lake)) == deleted


@pytest.mark.slow
def test_pseudonyms_keep_years_and_pools_apart_and_name_no_event(lake, tmp_path):
    plymill.export(lake, tmp_path / "out", pseudonymise=True)
    rows = ask(tmp_path / "out", f"SELECT {COLUMNS} FROM moves WHERE ply = 1 ORDER BY mover_rating")
    years, tournaments, rounds, pools = zip(*rows, strict=True)
    assert list(years) == [year for year, *_ in EXPECTED]
    assert set(tournaments) == set(rounds) == {None}
    hidden = {"example.org": pools[15], "uscf": pools[16]}
    assert list(pools) == [hidden.get(pool, pool) for *_, pool in EXPECTED]
    assert len(set(pools)) == len({pool for *_, pool in EXPECTED})
    for text in ("example.org", "uscf", "spring-open", "League"):
        assert not files_with(tmp_path / "out", text)
    plymill.export(tmp_path / "out", tmp_path / "seventies", since="1970", until="1979")
    assert numbers(tmp_path / "seventies") == [0, 1, 2, 3, 4]
