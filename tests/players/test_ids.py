"""One person is one `player_id` in every view, study and export, and in the DuckDB shell."""

import shutil
import unicodedata
from pathlib import Path

import duckdb
import pytest

import plymill
from plymill.api.aliases import alias_draft
from plymill.api.querying import export_script
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.roster import Roster
from tests.harness.archives import played
from tests.harness.dumps import dump, files_with, game
from tests.harness.inline import grade_embedded

BROADCAST = "https://lichess.org/broadcast/open/round-1/AbCd1234"
# White's name, the game's other tags, and who White is.
SIDES = [
    ("Carlsen,M", {"WhiteFideId": "1503014", "Site": "chess.com INT"}, "fide:1503014"),
    ("Carlsen, Magnus", {"WHITEFIDEID": "01503014.0"}, "fide:1503014"),
    ("CARLSEN  M.", {"WhiteFideId": "0"}, "fide:1503014"),
    ("Wang, Hao", {"WhiteFideId": "1"}, "fide:1"),
    ("Wang, Hao", {"WhiteFideId": "2"}, "fide:2"),
    ("Wang, Hao", {}, "name:wanghao"),
    ("Wang,H", {}, "name:wangh"),
    ("Anand,V", {"WhiteFideId": "-1", "Site": "chess.com INT"}, "name:anandv"),
    ("Anand, Viswanathan", {}, "name:anandviswanathan"),
    ("Harikrishna", {"Site": BROADCAST}, "name:harikrishna"),
    ("Harikrishna", {}, "name:harikrishna"),
    (unicodedata.normalize("NFD", "ZOË İpek-Weiß"), {}, "name:zoëipekweiß"),
    ("Stockfish 1.7", {}, "name:stockfish1.7"),
    ("Stockfish 17", {}, "name:stockfish17"),
    ("A_b", {"Site": "https://lichess.org/g0000001"}, "lichess.org:a_b"),
    ("a-b", {"Site": "https://lichess.org/g0000002"}, "lichess.org:a-b"),
    ("a_b", {"Site": "Chess.com"}, "chess.com:a_b"),
    ("a.b", {"Site": "https://www.Example.org/1"}, "example.org:a.b"),
    ("a-b", {"Site": "?"}, "name:a-b"),
    ("Anonymous", {"Site": "https://lichess.org/g0000003"}, None),
    ("N.N.", {}, None),
    ("NN", {"WhiteFideId": "3"}, "fide:3"),
    ("NN", {}, None),
    ("?", {}, None),
]
WHITES = "SELECT player_id FROM {} WHERE color = 'white' GROUP BY ALL"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ids")
    games = [played(name, "?", Round=n, **tags) for n, (name, tags, _) in enumerate(SIDES)]
    grade_embedded(dump(folder / "a.pgn", games), folder / "lake")
    online = [game(9, date="2021.01.01", White="DrNykterstein", Black="?")]
    grade_embedded(dump(folder / "b.pgn", online), folder / "lake")
    return folder / "lake"


@pytest.fixture
def aliases(tmp_path):
    rows = ["alias,player", 'Anand V,"Anand, Viswanathan"', "lichess.org:DrNykterstein,Carlsen M"]
    (tmp_path / "aliases.csv").write_text("\n".join(rows))
    return tmp_path / "aliases.csv"


def ask(lake, query, **options):
    with plymill.connect(lake, **options) as connection:
        return connection.sql(query).fetchall()


def test_each_side_has_its_id_in_python_and_in_the_shell(lake):
    query = "SELECT white_id FROM games WHERE month = '2020-05' ORDER BY tags['Round']::INT"
    expected = [(player,) for _, _, player in SIDES]
    assert ask(lake, query) == expected
    assert duckdb.connect().execute(export_script(lake)).sql(query).fetchall() == expected


def test_every_view_has_the_same_players(lake):
    expected = {(player,) for _, _, player in SIDES} | {("lichess.org:drnykterstein",)}
    with plymill.connect(lake) as connection:
        for view in ("player_games", "moves", "method_moves('mq')", "method_scores('mq')"):
            assert set(connection.sql(WHITES.format(view)).fetchall()) == expected
        players = connection.sql("SELECT player_id, (player, games) FROM players").fetchall()
    assert dict(players).keys() == {player for (player,) in expected if player}
    assert dict(players)["fide:1503014"] == ("Carlsen, Magnus", 3)


def test_aliases_join_spellings_and_accounts_in_python_and_in_the_shell(lake, aliases):
    query = "SELECT player_id, games FROM players WHERE player[:2] IN ('An', 'Ca', 'Dr') ORDER BY 1"
    expected = [("fide:1503014", 4), ("name:anandviswanathan", 2)]
    assert ask(lake, query, aliases=aliases) == expected
    shell = duckdb.connect().execute(export_script(lake, aliases=aliases))
    assert shell.sql(query).fetchall() == expected


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("name,id\nAnand V,Anand", "names the columns `alias` and `player`"),
        ("alias,player\nAnand,V,Anand, Viswanathan", "Line 2 .* Put a name with a comma in quotes"),
        ("alias,player,note\nAnand,V,Anand", None),
        ("alias,player\nNN,Anand V", "names nobody"),
        ("alias,player\nAnand V,5000017", "as fide:5000017"),
        ("alias,player\nWang H,fide:1\nWang H,fide:2", "Line 3 .* joins two people"),
    ],
)
def test_a_faulty_file_of_aliases_is_explained(lake, tmp_path, caplog, text, error):
    (tmp_path / "a.csv").write_text(text)
    if error:
        with pytest.raises(plymill.UsageError, match=error):
            plymill.connect(lake, aliases=tmp_path / "a.csv")
    else:
        plymill.connect(lake, aliases=tmp_path / "a.csv").close()
        assert "has an alias that is not in this lake" in caplog.text


def test_the_draft_joins_only_what_nobody_else_can_be(lake):
    rows = [(row["alias"], row["player"]) for row in alias_draft(lake).to_pylist()]
    assert rows == [("Anand,V", "Anand, Viswanathan"), ("Wang, Hao", None), ("Wang,H", None)]


def test_two_people_who_met_are_not_joined_by_the_draft(tmp_path):
    games = [played("Svane,R", "Svane, Rasmus"), played("Lasker,E", "Lasker, Emanuel")]
    grade_embedded(dump(tmp_path / "a.pgn", games), tmp_path / "lake")
    assert alias_draft(tmp_path / "lake").num_rows == 0


@pytest.mark.slow
def test_a_study_takes_a_player_under_every_spelling(lake, aliases):
    def games(name, **options):
        return plymill.estimate(
            lake, "ply" if "of" in options else "acpl", players=name, **options
        ).provenance["games"]

    assert games("Carlsen, Magnus") == games("fide:1503014") == 3
    assert games("DrNykterstein", aliases=aliases) == 4
    assert games("Carlsen,M", of="moves", ply_games=2) == 3
    assert str(plymill.player(lake, "carlsen m")).startswith("Carlsen, Magnus")
    with pytest.raises(plymill.UsageError, match=r"chess.com:a_b \(1 game\), lichess.org:a_b"):
        plymill.player(lake, "a_b")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Anand, Viswanathan", {"name:anandv"}),
        ("Viswanathan Anand", {"name:anandv", "name:anandviswanathan"}),
        ("fide:1", {"name:wanghao", "name:wangh"}),
        ("Carlsen, Magnus", set()),
        ("Stockfish 17", set()),
        ("anand", set()),
    ],
)
def test_a_name_has_the_lookalikes_that_no_fide_id_rules_out(lake, name, expected):
    assert Roster.of(Lake.open(lake)).lookalikes(name) == expected


def test_a_study_of_a_player_warns_of_a_spelling_that_it_leaves_out(lake, aliases, caplog):
    plymill.estimate(lake, "acpl", players="Anand, Viswanathan", aliases=aliases)
    assert "does not include" not in caplog.text
    plymill.estimate(lake, "acpl", players="Anand, Viswanathan")
    assert "does not include name:anandv (Anand,V)" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("output", ["export", "export.pgn"])
def test_pseudonyms_keep_each_player_whole_and_apart(lake, aliases, tmp_path, output):
    plymill.export(lake, tmp_path / output, pseudonymise=True, aliases=aliases)
    if output.endswith(".pgn"):
        grade_embedded(tmp_path / output, tmp_path / "export")
    query = "SELECT list_sort(list(acpl)) FROM player_games GROUP BY player_id ORDER BY 1"
    assert ask(tmp_path / "export", query) == ask(lake, query, aliases=aliases)
    moves = "SELECT count(*) FROM moves GROUP BY player_id ORDER BY 1"
    assert ask(tmp_path / "export", moves) == ask(lake, moves, aliases=aliases)
    for secret in ("1503014", "carlsen", "drnykterstein"):
        assert files_with(tmp_path / "export", secret) == []


@pytest.mark.slow
def test_a_bundle_holds_its_aliases_unless_names_are_hidden(lake, aliases, tmp_path):
    plymill.report(lake, bundle=tmp_path / "open", aliases=aliases)
    assert '--aliases "$bundle/aliases.csv"' in (tmp_path / "open/repeat.sh").read_text()
    query = "SELECT player_id, games FROM players ORDER BY 1"
    assert ask(lake, query, aliases=tmp_path / "open/aliases.csv") == ask(
        lake, query, aliases=aliases
    )
    plymill.report(lake, bundle=tmp_path / "hidden", aliases=aliases, pseudonymise=True)
    assert '--aliases "$ALIASES"' in (tmp_path / "hidden/repeat.sh").read_text()
    assert files_with(tmp_path / "hidden", "carlsen") == []


def test_online_games_are_not_read_to_find_their_players(tmp_path):
    grade_embedded(dump(tmp_path / "a.pgn", [1, 2]), tmp_path / "lake")
    [file] = Lake.open(tmp_path / "lake").state.files_of("games")
    with plymill.connect(tmp_path / "lake") as connection:
        Path(tmp_path, "lake", file.path).unlink()
        assert connection.sql(WHITES.format("moves")).order("1").fetchall() == [
            ("lichess.org:white1",),
            ("lichess.org:white2",),
        ]


@pytest.mark.slow
@pytest.mark.parametrize("release", [1, 2, 3, 4])
def test_a_lake_of_any_format_has_ids(release, tmp_path):
    lake = shutil.copytree(Path(__file__).parents[1] / f"release/lake-{release}", tmp_path / "lake")
    query = """
        SELECT count(player_id), count(*) FILTER (player_id IS DISTINCT FROM white_id)
        FROM moves JOIN games USING (analysis, game_id) WHERE color = 'white'"""
    [(known, different)] = ask(lake, query, analysis="all")
    assert known > 0 == different


def test_a_fit_holds_out_an_account_as_it_did_by_name(lake):
    query = """SELECT bool_and(_is_held_out('A_' || n, 30) = _is_held_out('chess.com:a_' || n, 30)),
        sum(_is_held_out('fide:' || n, 30)::INT) BETWEEN 250 AND 350 FROM range(1000) AS t (n)"""
    assert ask(lake, query) == [(True, True)]


@pytest.mark.slow
def test_grade_takes_a_player_by_the_lakes_ids_from_a_run_and_by_aliases(lake, aliases):
    def chosen(dumps, **options):
        return plymill.grade(dumps, lake, nodes=1, jobs=1, dry_run=True, **options).to_grade

    runs = list(Lake.open(lake).state.runs)
    assert chosen(None, from_run=runs, players="Carlsen, Magnus") == 3
    assert chosen(lake.parent / "a.pgn", players="Anand,V", aliases=aliases) == 2
    # Every player is sampled. Four games have only nobody.
    assert chosen(None, from_run=runs, sample=1, sample_by="player") == len(SIDES) + 1 - 4
