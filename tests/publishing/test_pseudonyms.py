"""With --pseudonymise, no file holds a name, an id, an address or a path."""

import pytest

import plymill
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.verification import verify
from tests.harness import league
from tests.harness.dumps import dump, files_with, game, globbed
from tests.harness.older import downgrade

pytestmark = pytest.mark.slow

SECRETS = ("alice", "bobby", "g00000", "lichess.org/", "13:37", "secret")
TAGS = {"UTCTime": "13:37:59", "Event": "Secret cup", "Round": "secret", "Annotator": "Secret"}
CLOCKED_MATE = (
    "1. f3 { [%eval -1] [%clk 0:03:00] } e5 { [%eval -1] [%clk 0:03:00] } "
    "2. g4 { [%eval #-1] [%clk 0:02:55] } Qh4# { [%clk 0:02:57] }"
)
GAMES = [
    game(1, White="Alice", Black="Bobby", Termination="Bobby won on time", **TAGS),
    game(2, White="bobby", Black="ALICE", WhiteAccuracy="81.5", BlackAccuracy="secret"),
    game(3, White="Alice", Site="Secret town", Link="https://secret.example/1"),
    game(4, White="Alice", TimeControl="180+2", moves=CLOCKED_MATE),
    game(5, White="Alice", moves="1. e4 { [%eval 0] } secret"),
    game(6, White="Alice", moves="1. e5 { [%eval 0] }"),
]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pseudonyms")
    path = dump(folder / "secret-alice.pgn", GAMES)
    plymill.grade(path, folder / "lake", evals="embedded", players="alice", positions=True, jobs=1)
    downgrade(folder / "lake")  # so that the seconds of a mating move must be derived in time
    ask(folder / "lake", "FROM method_phases('mq')")
    return folder / "lake"


@pytest.fixture
def key_file(tmp_path):
    (tmp_path / "key").write_text("a secret that is long enough\n")
    return tmp_path / "key"


def ask(lake, query):
    with plymill.connect(lake) as connection:
        return connection.sql(query).fetchall()


def test_the_lake_has_the_same_figures_and_nothing_that_points_to_a_game(lake, tmp_path, key_file):
    plymill.export(lake, out := tmp_path / "out", pseudonymise=True, key_file=key_file)
    for secret in (*SECRETS, *Lake.open(lake).state.runs):
        assert files_with(lake, secret)
        assert files_with(out, secret) == []
    for query in (
        "SELECT games, rating, acpl, skill FROM players",
        "SELECT san, ply, cp_loss, seconds_spent, material, board, board_before "
        "FROM moves JOIN positions USING (game_id, ply)",
        "SELECT site_accuracy, termination_kind FROM player_games JOIN games USING (game_id)",
        "SELECT moves, loss_index FROM method_phases('mq') JOIN run_games USING (game_id)",
        "SELECT reason FROM rejects",
    ):
        assert ask(out, f"{query} ORDER BY ALL") == ask(lake, f"{query} ORDER BY ALL") != []
    assert ask(out, "SELECT count(byte_offset) FROM games") == [(0,)]
    assert verify(Lake.open(out)).problems == ()


def test_only_the_same_key_gives_the_same_pseudonyms(lake, tmp_path, key_file):
    (tmp_path / "notepad").write_text(key_file.read_text(), encoding="utf-16", newline="\r\n")
    names = []
    for number, key in enumerate([key_file, tmp_path / "notepad", None, None]):
        plymill.export(lake, tmp_path / str(number), pseudonymise=True, key_file=key)
        names.append(tuple(globbed(tmp_path / str(number), "games", "game_id, white")))
    assert names[0] == names[1]
    assert len(set(names)) == 3
    with pytest.raises(plymill.UsageError, match="Add that flag"):
        plymill.export(lake, tmp_path / "out", key_file=key_file)


@pytest.mark.parametrize(
    "choice",
    [
        {"players": "bobby", "where": "lower(white) = 'alice'"},
        {"terminations": "Bobby won on time"},
        {"where": "contains(games::VARCHAR, 'Secret cup')"},
    ],
)
def test_a_filter_or_a_condition_shows_no_name_either(lake, tmp_path, choice):
    for output in ("lake", "games.pgn"):
        assert plymill.export(lake, tmp_path / output, pseudonymise=True, **choice).games == 1
    assert [files_with(tmp_path, secret) for secret in SECRETS] == [[]] * len(SECRETS)


def test_a_harmless_condition_is_shown(lake, tmp_path):
    where = "white_elo > 1000 AND speed LIKE 'b%'"
    plymill.export(lake, tmp_path / "out", pseudonymise=True, where=where)
    assert files_with(tmp_path / "out", where) == ["README.md"]


def test_a_bundle_keeps_its_figures_and_loses_its_names(tmp_path):
    games = [league.game(n, White=f"Alice{n % 40}", Black=f"Bobby{n % 43}") for n in range(120)]
    (folder := tmp_path / "secret").mkdir()
    league.grade(games, folder, players=[f"Alice{n}" for n in range(39)])
    choice = {"where": "black <> 'Bobby1'", "players": [f"Bobby{n}" for n in range(42)]}
    named, hidden = tmp_path / "named", tmp_path / "hidden"
    with league.two_methods():
        plymill.report(folder / "lake", bundle=named, **choice)
        plymill.report(folder / "lake", bundle=hidden, pseudonymise=True, **choice)
    for secret in ("alice", "bobby", "lichess.org/s", "s00000", "league.pgn"):
        assert files_with(named, secret)
        assert files_with(hidden, secret) == []
    differing = [
        table.name
        for table in named.glob("tables/*.csv")
        if table.read_bytes() != (hidden / "tables" / table.name).read_bytes()
    ]
    assert differing == ["disputed_games.csv"]
