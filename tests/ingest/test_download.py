import base64
import email.utils
import hashlib
import time

import pytest

from plymill import PlymillError
from plymill.base.retry import Patience
from plymill.pipeline.ingest import download
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.ingest.scan import scan_dump
from tests.ingest.reading import BEGINNING, EVERYTHING, Reading, month, pgn, pzstd, read, scan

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


@pytest.mark.parametrize(("gives_size", "serves_ranges"), [(False, False), (True, True)])
@pytest.mark.parametrize(
    "later",
    [MONTH.replace(b"1500", b"2500"), pgn().encode() + MONTH, b"\n"],
    ids=["same size", "new first game", "shorter"],
)
def test_without_an_etag_two_versions_are_not_joined_either(
    server, gives_size, serves_ranges, later
):
    server.gives_size, server.serves_ranges = gives_size, serves_ranges
    server.etag = lambda request: None
    server.files["/month.pgn"] = lambda request: MONTH if request <= 2 else later
    server.breaks_at = lambda start, request: 300_000 if request == 2 else None
    reading = scan(server.url)
    assert "changed while it was being read" in reading.error
    assert reading.ids == read(MONTH).ids[: len(reading.ids)]


@pytest.mark.parametrize("gives_size", [False, True])
def test_without_an_etag_a_download_resumes_if_its_start_is_the_same(server, gives_size):
    server.gives_size, server.serves_ranges = gives_size, gives_size
    server.etag = lambda request: None
    server.breaks_at = lambda start, request: {2: 300_000, 3: 100_000}.get(request)
    [dump] = find_dumps([server.url])
    segments = list(scan_dump(dump, EVERYTHING, BEGINNING, None))
    assert Reading(segments, None).found == read(MONTH).found


LONG_AGO = "Mon, 01 Jan 2024 00:00:00 GMT"


@pytest.mark.parametrize("modified", [None, LONG_AGO])
@pytest.mark.parametrize("checksum", [None, hashlib.sha256(MONTH).hexdigest()])
def test_a_weak_etag_never_joins_two_versions(server, modified, checksum):
    server.etag, server.last_modified = lambda request: 'W/"1"', lambda request: modified
    later = MONTH.replace(b"1500", b"2500")
    server.files["/month.pgn"] = lambda request: MONTH if request <= 2 else later
    server.breaks_at = lambda start, request: 300_000 if request == 2 else None
    reading = scan(server.url, checksum=checksum)
    assert "changed while it was being read" in reading.error
    assert {game["white_elo"] for game in reading.games} <= {1500}
    assert not find_dumps([server.url])[0].resumable


def test_a_download_with_a_weak_etag_goes_on_if_its_bytes_are_the_same(server):
    server.etag = lambda request: f'W/"{request}"'
    server.breaks_at = lambda start, request: 300_000 if request == 2 else None
    reading = scan(server.url)
    assert (reading.found, reading.error) == (read(MONTH).found, None)


def test_a_time_of_change_guards_a_download_only_if_it_is_in_the_past(server):
    server.etag, server.last_modified = lambda request: None, lambda request: LONG_AGO
    assert find_dumps([server.url])[0].resumable
    # A server that makes the file anew for each request gives the present time.
    server.last_modified = lambda request: email.utils.formatdate(time.time() + request)
    assert not find_dumps([server.url])[0].resumable
    assert scan(server.url).error is None


@pytest.mark.parametrize("etag", ['"1"', None])
@pytest.mark.parametrize("breaks", [False, True])
@pytest.mark.parametrize(
    ("gives_size", "gives_size_with_range"),
    [
        (False, lambda request: True),
        (True, lambda request: False),
        (False, lambda request: False),
        (False, lambda request: request > 1),
    ],
    ids=["only with a range", "only without one", "never", "not at first"],
)
def test_any_reply_may_lack_the_size(server, gives_size, gives_size_with_range, breaks, etag):
    server.gives_size, server.gives_size_with_range = gives_size, gives_size_with_range
    server.etag = lambda request: etag
    server.breaks_at = lambda start, request: 70_000 * request if breaks and request < 4 else None
    [dump] = find_dumps([server.url])
    with download.Download(dump.source, 0) as stream:
        assert stream.read() == MONTH


def test_a_reply_without_a_size_is_not_cut_to_the_size_of_an_earlier_one(server):
    server.gives_size, server.etag = False, lambda request: None
    server.files["/month.pgn"] = lambda request: MONTH if request == 1 else MONTH + pgn().encode()
    assert "changed while it was being read" in scan(server.url).error
    assert len(scan(server.url).ids) == 1501


@pytest.mark.parametrize("status", [500, 507, 520, 522, 599])
def test_any_fault_of_the_server_is_tried_again(server, status):
    server.refuses = lambda request: status if request in (1, 3) else None
    [dump] = find_dumps([server.url])
    with download.Download(dump.source, 0) as stream:
        assert stream.read() == MONTH


@pytest.mark.parametrize("status", [400, 501])
def test_a_request_that_can_never_succeed_is_sent_once(server, status):
    server.refuses = lambda request: status
    assert f"answered {status}" in scan(server.url).error
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.slow
def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(server, status):
    server.refuses, server.retry_after = lambda request: status if request == 1 else None, "1"
    find_dumps([server.url])
    (_, first), (_, second) = server.asked
    assert second - first >= 1


@pytest.mark.parametrize(
    "retry_after", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT", None, "soon", "9" * 400]
)
def test_a_wait_beyond_the_patience_fails_at_once_and_holds_for_other_files(server, retry_after):
    server.refuses, server.retry_after = lambda request: 429, retry_after
    patience = Patience(30)
    for url in (server.url, server.url.replace("month", "other")):
        with pytest.raises(PlymillError, match=r"429 Too Many Requests.*--patience"):
            find_dumps([url], None, patience)
    assert len(server.requests) == 1


def test_a_server_that_refuses_every_range_is_asked_twice(server):
    server.refuses = lambda request: 416
    assert "416" in scan(server.url).error
    assert len(server.requests) == 2


def test_a_silent_server_gets_no_longer_than_the_patience(server, monkeypatch):
    monkeypatch.setattr(download, "MIN_TIMEOUT_SECONDS", 0.1)
    server.is_silent = lambda path: True
    assert "did not answer for 0.5 s" in scan(server.url).error


def test_a_contact_address_goes_into_the_user_agent(server, monkeypatch):
    find_dumps([server.url])
    monkeypatch.setenv("PLYMILL_CONTACT", " ops@example.org\n")
    find_dumps([server.url])
    agents = [request["User-Agent"] for request in server.requests]
    assert agents == ["plymill", "plymill (ops@example.org)"]
    monkeypatch.setenv("PLYMILL_CONTACT", "ops@example.org\r\nCookie: a")
    assert "PLYMILL_CONTACT must be" in scan(server.url).error


def test_a_refusal_suggests_a_contact_address(server):
    server.refuses = lambda request: 403
    assert "PLYMILL_CONTACT" in scan(server.url).error
