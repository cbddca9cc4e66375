import base64
import hashlib

import pytest

from plymill.pipeline.ingest.dumps import find_dumps
from tests.ingest.reading import month, pzstd, read, scan

MONTH = month(1500)


@pytest.fixture
def server(web):
    web.files["/month.pgn"] = MONTH
    return web


@pytest.mark.parametrize("serves_ranges", [True, False])
def test_a_broken_download_resumes(server, serves_ranges):
    server.serves_ranges = serves_ranges
    server.breaks_at = lambda start, request: 70_000 * request
    reading = scan(server.url)
    assert (reading.found, reading.error) == (read(MONTH).found, None)
    assert server.requests[2]["Range"] == "bytes=140000-"


def test_a_download_that_keeps_failing_is_finished_by_the_next_run(server):
    server.breaks_at = lambda start, request: 300_000
    first = scan(server.url)
    assert "closed early" in first.error
    server.breaks_at = lambda start, request: None
    assert first.ids + scan(server.url, start=first.segments[-1].end).ids == read(MONTH).ids


def test_two_versions_of_a_file_are_never_joined(server):
    server.breaks_at = lambda start, request: 70_000 * request
    server.etag = lambda request: f'"{request > 2}"'
    assert "changed while it was being read" in scan(server.url).error


@pytest.mark.parametrize("password", ["s3cret x", "x/s3cret", "x?s3cret", "x#s3cret", "[s3cret"])
def test_a_password_that_is_not_encoded_is_never_shown(server, password):
    url = server.url.replace("//", f"//ann:{password}@").replace("month", "gone") + "?a=b s3cret"
    assert "s3cret" not in scan(url).error


def test_an_empty_file_is_named_as_such(server):
    server.files["/month.pgn"] = b""
    assert "is empty" in scan(server.url).error


def test_secrets_in_an_address_reach_the_server_and_nothing_else(server):
    url = server.url.replace("//", "//ann:s3cret@") + "?token=s3cret"
    (dump,) = find_dumps([url])
    assert (
        server.requests[0]["Authorization"] == f"Basic {base64.b64encode(b'ann:s3cret').decode()}"
    )
    assert dump.name == "month.pgn"
    missing = scan(url.replace("month", "gone")).error
    assert "404" in missing
    assert "s3cret" not in repr(dump) + missing


def test_a_download_is_verified_before_its_first_game_and_leaves_no_copy(server, tmp_path):
    server.files["/sums.txt"] = f"{hashlib.sha256(MONTH).hexdigest()}  month.pgn\n".encode()
    sums = server.url.replace("month.pgn", "sums.txt")
    assert scan(server.url, checksum=sums).found == read(MONTH).found
    server.files["/month.pgn"] = MONTH.replace(b"1500", b"2500")
    tampered = scan(server.url, checksum=sums)
    assert (tampered.segments, "fails its checksum" in tampered.error) == ([], True)
    assert list((tmp_path / "plymill" / "downloads").iterdir()) == []


def test_an_interrupted_copy_is_carried_on(server):
    digest = hashlib.sha256(MONTH).hexdigest()
    server.breaks_at = lambda start, request: 300_000
    assert scan(server.url, checksum=digest).segments == []
    server.breaks_at = lambda start, request: None
    assert len(scan(server.url, checksum=digest).ids) == 1500
    assert int(server.requests[-1]["Range"][6:-1]) > 200_000


def test_an_s3_object_is_a_dump_that_can_be_resumed(s3):
    s3.put_object(Bucket="chess", Key="drop/month.pgn.zst", Body=pzstd(MONTH, 50_000))
    first = scan("s3://chess/drop/month.pgn.zst", limit=1000)
    end = first.segments[-1].end
    assert end.frame_offset > 0
    assert first.ids + scan("s3://chess/drop/month.pgn.zst", start=end).ids == read(MONTH).ids
    assert "No such object" in scan("s3://chess/gone.pgn").error
