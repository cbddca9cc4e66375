"""A lake in a versioned bucket keeps neither a deleted name nor more than its own size."""

import pytest

import plymill
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.verification import verify
from tests.harness.dumps import dump, game, unpacked
from tests.harness.inline import grade_embedded


@pytest.fixture
def server(s3_server):
    yield s3_server
    s3_server.fault = lambda _: None


@pytest.fixture
def bucket(server):
    return server.versioned_bucket()


@pytest.fixture
def lake(bucket):
    return f"s3://{bucket}/lake"


def grade(lake, folder):
    for number in (1, 3):
        games = [game(number), game(number + 1, White="leaver")]
        grade_embedded(dump(folder / f"leaver-{number}.pgn", games), lake)


def old_versions(server, bucket):
    listing = server.client.list_object_versions(Bucket=bucket)
    old = [each for each in listing["Versions"] if not each["IsLatest"]]
    return sorted({each["Key"] for each in (*old, *listing.get("DeleteMarkers", ()))})


def keys_with(server, bucket, text):
    def content(version):
        where = {"Bucket": bucket, "Key": version["Key"], "VersionId": version["VersionId"]}
        return unpacked(server.client.get_object(**where)["Body"].read())

    versions = server.client.list_object_versions(Bucket=bucket)["Versions"]
    return [version["Key"] for version in versions if text in content(version)]


def refusing(argument):
    return lambda request: 403 if argument in request.args else None


def test_grading_compacting_and_deleting_leave_no_old_version(server, bucket, lake, tmp_path):
    grade(lake, tmp_path)
    assert old_versions(server, bucket) == []
    compact(Lake.open(lake))
    assert plymill.delete(lake, players="leaver").games == 2
    assert old_versions(server, bucket) == keys_with(server, bucket, "leaver") == []
    assert verify(Lake.open(lake)).problems == ()


@pytest.mark.parametrize(
    ("refused", "message"),
    [("versionId", r"old versions of \d+ files .*: games/embedded/"), ("versions", "not list")],
)
def test_delete_fails_while_old_versions_are_left(server, bucket, lake, tmp_path, refused, message):
    server.fault = refusing(refused)
    grade(lake, tmp_path)
    with pytest.raises(plymill.PlymillError, match=f"{message}.*s3:DeleteObjectVersion"):
        plymill.delete(lake, players="leaver")
    server.fault = lambda _: None
    assert any("/staging/" in key for key in keys_with(server, bucket, "leaver"))

    plymill.delete(lake, players="leaver")

    assert old_versions(server, bucket) == keys_with(server, bucket, "leaver") == []


def test_versions_that_are_not_the_lakes_to_remove_stay(server, bucket, lake, tmp_path):
    grade(lake, tmp_path)
    lost = f"lake/{Lake.open(lake).state.files_of('plies')[0].path}"
    others = ["lake-2/games/a.parquet", "lake/notes.txt"]
    for key in others:
        server.client.put_object(Bucket=bucket, Key=key, Body=b"mine")
    for key in (*others, lost):
        server.client.delete_object(Bucket=bucket, Key=key)
    assert Lake.open(lake).remove_old_versions() is None
    assert old_versions(server, bucket) == [*others, lost]


def test_a_bucket_without_versions_needs_no_further_permission(server, tmp_path):
    server.fault = refusing("versions")
    grade("s3://chess/plain", tmp_path)
    assert plymill.delete("s3://chess/plain", players="leaver").games == 2


def test_a_directory_bucket_is_refused_before_any_request(server):
    server.requests.clear()
    with pytest.raises(plymill.UsageError, match="directory bucket"):
        Lake.open("s3://chess--usw2-az1--x-s3/lake", create=True)
    assert server.requests == []
