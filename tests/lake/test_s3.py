import json

import pytest

import plymill
from plymill.base.retry import Patience
from plymill.nightly.sources import NightlySource
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.lake.store import open_store
from tests.harness.dumps import dump, game

TABLES = ("games", "plies", "run_games", "rejects", "player_games")


def everything(lake):
    with plymill.connect(lake) as connection:
        return [connection.sql(f"FROM {table} ORDER BY ALL").fetchall() for table in TABLES]


def test_create_lets_only_the_first_writer_win(s3):
    store = open_store("s3://chess/race")
    assert [store.create("x", b"first"), store.create("x", b"second")] == [True, False]
    assert store.read("x") == b"first"


def test_the_main_flow_gives_the_same_rows_as_a_folder(s3, cli, stockfish, tmp_path):
    games = dump(tmp_path / "a.pgn", [*range(6), game(9, moves="1. e4 e5 2. Ke3")])
    remote, local = "s3://chess/some/lake", tmp_path / "lake"
    for lake in (remote, local):
        for limit in (3, 7):
            cli("grade", games, "--lake", lake, "--nodes", 200, "--limit", limit, "--jobs", 1)
    expected = everything(local)
    assert [len(rows) for rows in expected] == [6, 72, 9, 1, 12]
    assert everything(remote) == expected

    compacted = json.loads(cli("compact", "--lake", remote, "--json").stdout)
    assert compacted["files_after"] < compacted["files_before"]
    assert "no problems" in cli("verify", "--lake", remote).stdout
    assert everything(remote) == expected
    assert open_store(remote).walk("staging") == []

    copy = tmp_path / "copy"
    for path in (store := open_store(remote)).walk(""):
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_bytes(store.read(path))
    assert everything(copy) == expected


def test_nightly_grades_a_bucket_prefix(s3, cli, tmp_path):
    s3.put_object(Bucket="chess", Key="drop/a.pgn", Body=(game(1) + game(2)).encode())
    s3.put_object(Bucket="chess", Key="dropped/b.pgn", Body=game(3).encode())
    config = tmp_path / "nightly.toml"
    config.write_text(
        'lake = "s3://chess/nightly"\n[[source]]\nbucket = "s3://chess/drop"\n'
        '[[grade]]\nevals = "embedded"\n'
    )
    nights = [json.loads(cli("nightly", config, "--json").stdout) for _ in range(2)]
    assert [(night["graded"], night["up_to_date"]) for night in nights] == [(2, 0), (0, 1)]


def test_a_missing_bucket_and_a_key_in_the_url_are_explained(s3, cli):
    assert "NoSuchBucket" in cli("status", "--lake", "s3://absent/lake", expect=1).stderr
    refusal = cli("status", "--lake", "s3://key:hunter2@chess/lake", expect=2).stderr
    assert "AWS_ACCESS_KEY_ID" in refusal
    assert "hunter2" not in refusal


@pytest.mark.parametrize(
    ("variable", "value", "named"),
    [("AWS_ENDPOINT_URL", "localhost:9000", "AWS_ENDPOINT_URL"), ("AWS_PROFILE", "prod0", "prod0")],
)
def test_a_wrong_aws_setting_is_named(s3, monkeypatch, variable, value, named):
    monkeypatch.setenv(variable, value)
    with pytest.raises(plymill.UsageError, match=named):
        open_store("s3://chess/lake")
    with pytest.raises(plymill.UsageError, match=named):
        find_dumps(["s3://chess/a.pgn"])


def test_a_lake_inside_a_source_bucket_offers_no_dumps(s3):
    for key in ("a.zip", "lake/lake.json", "lake/staging/desks/1/tasks/2.zip"):
        s3.put_object(Bucket="chess", Key=f"both/{key}", Body=b"")
    offers, _ = NightlySource(bucket="s3://chess/both").offers(Patience())
    assert [offer.name for offer in offers] == ["a.zip"]


@pytest.mark.parametrize("asked_for", [False, True])
def test_checksum_headers_which_some_stores_refuse_are_sent_only_on_request(
    s3_server, monkeypatch, asked_for
):
    if asked_for:
        monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_supported")
    headers = []
    monkeypatch.setattr(s3_server, "fault", lambda request: headers.extend(request.headers.keys()))
    store = open_store("s3://chess/checksums")
    store.write("x", b"content")
    assert store.read("x") == b"content"
    assert any("checksum" in name.lower() for name in headers) == asked_for
