"""An export is a lake that gives the same figures as the games that were chosen."""

import json
import shutil
import sys
from pathlib import Path
from unittest import mock

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import plymill
from plymill.pipeline.grading.scores import scores_layer
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.new_lake import NewLake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.verification import verify
from plymill.publishing.lake_export import LakeExport
from tests.harness import league
from tests.harness.dumps import dump, files_with, game, globbed
from tests.harness.inline import grade_embedded
from tests.harness.loopback import TABLES, rows_of
from tests.release.test_data_frames import LIBRARIES, WEIGHTED_MEAN, banded_lake, printed_mean
from tests.release.test_docs import blocks, commands
from tests.studies.report import test_brute_force as two_searches

pytestmark = pytest.mark.slow

RELEASES = Path(__file__).parent.parent / "release"


@pytest.fixture(scope="module")
def designed(tmp_path_factory):
    """Two samples that do not nest, and a deeper subsample of the first."""
    folder = tmp_path_factory.mktemp("designed")
    (folder / "league.pgn").write_text("".join(each.text for each in two_searches.games().values()))
    first = two_searches.grade(folder, "cheap", {"sample_players": 70, "games_per_player": 9})
    two_searches.grade(folder, "cheap", {"sample_players": 30, "games_per_player": 16})
    two_searches.grade(folder, "deep", {"from_run": True, "sample_games": 300}, first)
    return folder / "lake", first


@pytest.fixture
def small(tmp_path):
    games = [*range(6), game(7, date="2024.04.01"), game(9, moves="1. e5 { [%eval 0] }")]
    grade_embedded(dump(tmp_path / "a.pgn", games), tmp_path / "lake")
    return tmp_path / "lake"


def test_a_corrected_comparison_of_some_games_is_the_same(designed, tmp_path):
    lake, run = designed
    choice = {"run": run, "speeds": ["blitz"], "where": "white <> 'Player3'"}
    summary = plymill.export(lake, tmp_path / "out", correct_with="deep", **choice)
    with league.two_methods():
        original = plymill.compare(lake, correct_with="deep", **choice)
        exported = plymill.compare(tmp_path / "out", correct_with="deep")
    assert exported.tables == original.tables
    assert league.figure(exported.tables["distributions"], statistic="mean", metric="acpl")["low"]
    source = original.provenance
    assert summary.games_by_analysis == {
        "cheap": source["games"],
        "deep": source["correction"]["games"],
    }
    assert source["weighted"]
    assert any("an export of only some" in text for text in exported.caveats)
    assert verify(Lake.open(tmp_path / "out")).problems == ()


@pytest.mark.parametrize("analysis", ["cheap", "deep"])
def test_weights_stay_in_a_union_and_without_the_source_run(designed, tmp_path, analysis):
    lake, _ = designed
    plymill.export(lake, tmp_path / "out", analysis, min_rating=1400)
    plymill.export(tmp_path / "out", tmp_path / "again", since="2024-02")
    original = plymill.estimate(lake, "acpl", analysis=analysis, min_rating=1400, since="2024-02")
    assert plymill.estimate(tmp_path / "again", "acpl").tables == original.tables
    assert original.provenance["weighted"]


def test_a_correction_still_works_after_a_deletion_and_with_pseudonyms(designed, tmp_path):
    lake = shutil.copytree(designed[0], tmp_path / "lake")
    assert len(plymill.delete(lake, players="Player7").games_by_analysis) == 2
    choice = {"run": designed[1], "correct_with": "deep"}
    plymill.export(lake, tmp_path / "out", pseudonymise=True, **choice)
    original = plymill.estimate(lake, "cp_loss", of="moves", **choice)
    exported = plymill.estimate(tmp_path / "out", "cp_loss", of="moves", correct_with="deep")
    [ours], [theirs] = (each.tables["estimate"].to_pylist() for each in (original, exported))
    assert ours["value"] == pytest.approx(theirs["value"])
    assert ours["value"] != pytest.approx(ours["uncorrected"])
    assert any("deleted game" in text for text in exported.caveats)


@pytest.mark.parametrize("release", ["lake-1", "lake-2", "lake-3"])
def test_an_older_lake_is_exported_whole_in_the_present_format(release, tmp_path):
    lake = shutil.copytree(RELEASES / release, tmp_path / "lake")
    plymill.export(lake, tmp_path / "out")
    tables = (*TABLES, "moves", "positions", "errors", "lines", "layers")
    assert rows_of(tmp_path / "out", tables) == rows_of(lake, tables)
    assert not any(part.is_outdated for part in Lake.open(tmp_path / "out").state.parts())
    assert len(list(tmp_path.glob("out/layers/*/player_games"))) == 1
    assert verify(Lake.open(tmp_path / "out")).problems == ()


@pytest.mark.parametrize("release", ["lake-1", "lake-2"])
def test_an_export_has_the_same_files_before_and_after_an_upgrade(release, tmp_path):
    lake = shutil.copytree(RELEASES / release, tmp_path / "lake")
    plymill.export(lake, before := tmp_path / "before")
    assert compact(Lake.open(lake)).upgraded_parts
    plymill.export(lake, after := tmp_path / "after")
    for table in ("plies", f"layers/{scores_layer().key}/player_games"):
        assert globbed(before, table) == globbed(after, table) != []


def test_a_part_of_a_run_has_no_rejects_and_can_be_graded_to_the_end(small, tmp_path):
    plymill.export(small, out := tmp_path / "out", players="white1")
    assert (globbed(out, "games", "game_id"), globbed(out, "rejects")) == ([("g0000001",)], [])
    assert grade_embedded(tmp_path / "a.pgn", out).graded == 6
    assert rows_of(out) == rows_of(small)
    assert [run.not_exported for run in Lake.open(out).state.runs.values()] == [0]


def test_an_export_that_was_stopped_is_no_lake_and_can_be_repeated(small, tmp_path):
    out = tmp_path / "out"
    with mock.patch.object(NewLake, "finish", side_effect=OSError), pytest.raises(OSError):
        plymill.export(small, out, pseudonymise=True)
    with pytest.raises(plymill.PlymillError, match="no lake"):
        plymill.connect(out)
    plymill.export(small, out)
    assert rows_of(out) == rows_of(small)
    assert verify(Lake.open(out)).problems == ()


def test_it_starts_again_if_the_lake_is_compacted_meanwhile(small, tmp_path):
    grade_embedded(dump(tmp_path / "b.pgn", [game(20, date="2024.04.02")]), small)

    def add(*arguments, original=NewLake.add):
        original(*arguments)
        compact(Lake.open(small))

    with mock.patch.object(NewLake, "add", add):
        plymill.export(small, tmp_path / "out")
    assert rows_of(tmp_path / "out") == rows_of(small)
    assert verify(Lake.open(tmp_path / "out")).problems == ()


def test_games_that_are_deleted_meanwhile_are_not_exported(small, tmp_path):
    def add(*arguments, original=LakeExport.add):
        original(*arguments)
        plymill.delete(small, players="white1")

    with mock.patch.object(LakeExport, "add", add):
        assert plymill.export(small, tmp_path / "out").games == 6
    assert files_with(tmp_path / "out", "white1") == []


def test_it_overwrites_nothing_and_writes_nothing_in_vain(small, tmp_path):
    for output, message in (
        (tmp_path, "in use"),
        (small / "games/x", "inside the lake"),
        (tmp_path / "a.pgn", "name of a dump"),
        (tmp_path / "out.csv", "plymill sql"),
    ):
        with pytest.raises(plymill.UsageError, match=message):
            plymill.export(small, output)
    for output in (tmp_path / "out", tmp_path / "out.pgn"):
        with pytest.raises(plymill.PlymillError, match="No game meets"):
            plymill.export(small, output, min_rating=3000)
        assert not output.exists()


def test_it_writes_to_s3_and_reads_from_there(small, s3, tmp_path):
    plymill.export(small, "s3://chess/published")
    plymill.export("s3://chess/published", tmp_path / "back")
    assert rows_of(tmp_path / "back") == rows_of(small)


@pytest.mark.skipif(not LIBRARIES.exists(), reason="`make test` installs pandas and polars")
def test_the_code_of_the_data_card_gives_the_populations_mean(tmp_path, cli, monkeypatch):
    plymill.export(banded_lake(tmp_path), out := tmp_path / "out", pseudonymise=True)
    card = out / "README.md"
    for code in blocks(card, "python"):
        mean = printed_mean([sys.executable, "-c", code], out, PYTHONPATH=str(LIBRARIES))
        assert mean == pytest.approx(WEIGHTED_MEAN)
    monkeypatch.chdir(out)
    [query], [command] = blocks(card, "sql"), commands(card)
    assert duckdb.connect().sql(query).fetchall() == [("blitz", pytest.approx(WEIGHTED_MEAN))]
    cli(*command)
    for words in ("2 games of each", "found by its moves", "`opponent_cp_loss` (INTEGER)"):
        assert words in card.read_text()


def test_the_data_card_has_the_search_and_keeps_users_text_as_text(sample_lake, tmp_path):
    plymill.export(sample_lake, tmp_path / "out", where="white <> '` <script>\n# x'")
    card = (tmp_path / "out/README.md").read_text()
    assert "Condition: `` white <> '` <script>\\n# x' ``." in card
    for words in ("`classics.pgn`", "Stockfish", '"nodes": 2000', "invents blunders"):
        assert words in card


def test_verify_finds_lost_weights_and_a_new_export_has_them_again(tmp_path):
    plymill.export(banded_lake(tmp_path), out := tmp_path / "out")
    weights = globbed(out, "weights")
    shutil.rmtree(out / "weights")
    [problem] = verify(Lake.open(out)).problems
    assert problem.startswith("weights/embedded/") and problem.endswith("is missing.")
    assert verify(Lake.open(out), drop_damaged=True).problems == ()
    plymill.export(out, tmp_path / "again")
    assert globbed(tmp_path / "again", "weights") == weights != []


def test_the_header_of_the_data_card_tells_hugging_face_where_each_table_is(designed, tmp_path):
    plymill.export(designed[0], out := tmp_path / "out", correct_with="deep", run=designed[1])
    opening, header, _ = (out / "README.md").read_text().split("---\n", 2)
    configs = [json.loads(line.removeprefix("- ")) for line in header.splitlines()[1:]]
    files = {each["config_name"]: list(out.glob(each["data_files"])) for each in configs}
    assert opening == "" and [each.get("default") for each in configs].count(True) == 1
    for analysis in ("cheap", "deep"):
        for table, folder in (("games", "games"), ("sample_weights", "weights")):
            assert files[f"{table}-{analysis}"] == list(out.glob(f"{folder}/{analysis}/**/*.*"))
    for config in configs:  # `datasets` cannot read a map
        schema = pq.read_schema(files[config["config_name"]][0])
        readable = [field.name for field in schema if not pa.types.is_map(field.type)]
        assert config.get("columns", schema.names) == readable


@pytest.mark.slow
@pytest.mark.parametrize("pseudonymise", [False, True])
def test_an_export_without_its_source_analysis_still_gives_a_bundle(
    stockfish, tmp_path, pseudonymise
):
    source = grade_embedded(dump(tmp_path / "a.pgn", [1, 2]), tmp_path / "lake")
    deeper = plymill.grade(None, tmp_path / "lake", from_run=source.run, nodes=1, jobs=1)
    plymill.export(tmp_path / "lake", tmp_path / "out", deeper.analysis)
    plymill.report(tmp_path / "out", bundle=tmp_path / "bundle", pseudonymise=pseudonymise)
    script = (tmp_path / "bundle/repeat.sh").read_text()
    assert "--analysis=embedded" in script
    assert f'--analysis "$bundle/analyses/{deeper.analysis}.json"' in script
    assert [file.stem for file in tmp_path.glob("bundle/analyses/*")] == [deeper.analysis]
