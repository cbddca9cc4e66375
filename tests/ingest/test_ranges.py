import shutil

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plymill.base.errors import PlymillError
from plymill.pipeline.ingest import scan_ranges, scan_text
from plymill.pipeline.ingest.scan_ranges import scan_range
from plymill.pipeline.pgn import limits
from plymill.schemas.selection import Filters, Selection
from tests.ingest.reading import in_process, lichess, month, pgn, pzstd, read, scan

MONTH = month(400)
STORED = pzstd(MONTH, 5000)
SELECTION = Selection(Filters(min_rating=1400), sample=0.5)


class Workers:
    def __init__(self, root=None, fail_after=None):
        self.root, self.fail_after, self.frames = root, fail_after, 0

    def __call__(self, requests):
        for number, request in enumerate(requests):
            if number == self.fail_after:
                raise PlymillError("No worker can read it.")
            result = scan_range(
                msgspec.json.decode(msgspec.json.encode(request), type=type(request)), self.root
            )
            self.frames += len(scan_ranges.read_result(result)[0].frame_lengths)
            yield result


def test_ranges_find_the_games_of_the_stream():
    workers = Workers()
    assert read(STORED, SELECTION, ranges=workers).found == read(MONTH, SELECTION).found
    assert workers.frames == len(MONTH) // 5000 + 1


def test_a_range_that_outgrows_its_result_hands_the_rest_back(monkeypatch):
    monkeypatch.setattr(scan_ranges, "RESULT_BYTES", 0)
    monkeypatch.setattr(scan_text, "_BATCH_BYTES", 1)
    reading = read(STORED, ranges=in_process)
    assert reading.found == read(MONTH).found
    assert len(reading.segments) > 10


def test_the_stream_takes_over_where_workers_fail(caplog):
    assert read(STORED, ranges=Workers(fail_after=1)).found == read(MONTH).found
    assert "No worker can read it" in caplog.text


@pytest.mark.parametrize("resumed_by", [None, in_process])
def test_a_resumed_scan_does_not_read_what_it_has_finished(resumed_by):
    for first in (read(STORED, limit=200).segments, read(STORED, ranges=in_process).segments[:1]):
        end, done = first[-1].end, sum(segment.tally.seen for segment in first)
        scribbled = bytes(end.frame_offset) + STORED[end.frame_offset :]
        assert end.text_offset - end.frame_text_offset < 5000
        assert read(scribbled, start=end, ranges=resumed_by).ids == read(MONTH).ids[done:]


@pytest.mark.parametrize("damage", ["cut", "corrupt"])
def test_damage_is_reported_alike_on_both_paths(damage):
    at = len(STORED) // 2
    stored = STORED[:at] if damage == "cut" else STORED[:at] + b"\xff\xff" + STORED[at + 2 :]
    streamed, ranged = read(stored), read(stored, ranges=in_process)
    assert damage in streamed.error
    assert (ranged.found, ranged.error) == (streamed.found, streamed.error)
    assert 100 < len(streamed.ids) < 300


@pytest.mark.parametrize("stored", [MONTH.decode().encode("utf-16"), MONTH.replace(b"\n\n", b"\n")])
def test_text_without_sure_boundaries_is_streamed(stored):
    assert read(pzstd(stored, 5000), ranges=in_process).ids == read(MONTH).ids


def test_a_worker_reads_only_under_its_root_wherever_that_is_mounted(tmp_path):
    (path := tmp_path / "month.zst").write_bytes(STORED)
    (root := tmp_path / "mount").mkdir()
    (root / "month.zst").symlink_to(path)
    requests = []
    scan(path, ranges=lambda planned: iter(requests.extend(planned) or ()))
    for named in (str(path), "../month.zst", "month.zst"):
        with pytest.raises(PlymillError, match="not under this worker's dump root"):
            scan_range(msgspec.structs.replace(requests[0], path=named), root)
    (root / "month.zst").unlink()
    (root / "month.zst").write_bytes(pzstd(month(401), 5000))
    with pytest.raises(PlymillError, match="or it has changed"):
        scan_range(requests[0], root)
    shutil.copy(path, root / "month.zst")
    assert len(scan_range(requests[0], root)["candidates"]) > 10


PIECES = st.sampled_from(
    [
        *(lichess(1), lichess(2, WhiteElo=900), lichess(3, "*"), pgn(), pgn("1. e4 { oops 1-0")),
        lichess(4).replace("[WhiteElo ", "[whiteelo  "),
        lichess(5).replace("[WhiteElo", '[WhiteElo "900"]\n[WhiteElo'),
        lichess(6).replace("]\n[", "] ["),
        lichess(7).strip(),
        *("1. d4 d5 0-1", '[Event "', '"]', "{", "}", "(", ";", "%", "\n", "\r\n", "*", "A title"),
    ]
)


@pytest.mark.slow
@settings(max_examples=80)
@given(st.lists(PIECES, min_size=3, max_size=20), st.integers(20, 600))
def test_any_text_cut_anywhere_gives_the_same_games(pieces, frame_bytes):
    text = "".join(pieces).encode()
    selection = Selection(Filters(min_rating=1000))
    ranged = read(pzstd(text, frame_bytes), selection, ranges=in_process)
    with pytest.MonkeyPatch.context() as patch:  # no game counts as tidy
        patch.setattr(scan_text, "find_tidy_games", lambda data, end: (None, [(0, end)]))
        split = read(text, selection)
    assert (ranged.found, ranged.error) == (split.found, split.error)


def test_a_long_file_without_sure_boundaries_is_scanned_as_it_arrives(monkeypatch):
    text = MONTH.replace(b"\n", b"\r")
    expected = read(text).found
    monkeypatch.setattr(limits, "MAX_GAME_BYTES", 4000)
    monkeypatch.setattr(limits, "MAX_STRETCH_BYTES", 20_000)
    monkeypatch.setattr(scan_text, "_BATCH_BYTES", 1)
    assert read(pzstd(text, 3000)).found == expected


WORDS = [
    "1.",
    "e4",
    "{",
    "[%eval",
    "0.2]",
    "[%clk",
    "0:03:00]",
    "}",
    "1...",
    "e5",
    "(",
    "1...",
    "c5",
    "{",
    "1-0",
    "soon",
    "}",
    ")",
    "2.",
    "Nf3",
    "$1",
    "1-0",
]


@pytest.mark.slow
@settings(max_examples=30)
@given(
    st.lists(
        st.sampled_from([" ", "  ", "\n", "\n\n", "\t"]), min_size=len(WORDS), max_size=len(WORDS)
    ),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_wrapping_and_line_ending_gives_the_same_rows(gaps, newline):
    wrapped = "".join(word + gap for word, gap in zip(WORDS, gaps, strict=True))
    reading = read((pgn(wrapped).rstrip("\n") + pgn(wrapped, White="Cy")).replace("\n", newline))
    clean = read(pgn(" ".join(WORDS)) + pgn(" ".join(WORDS), White="Cy"))
    assert (reading.games, reading.plies) == (clean.games, clean.plies)
    assert clean.lines == ["e4 e5 Nf3"] * 2


def test_a_real_pzstd_month_is_the_same_in_ranges(test_data):
    path = test_data / "dumps" / "lichess_db_standard_rated_2013-01.pgn.zst"
    workers, selection = Workers(), Selection(sample=0.01)
    ranged = scan(path, selection, ranges=workers)
    assert (ranged.found, ranged.error) == (scan(path, selection).found, None)
    assert (ranged.tally.seen, workers.frames) == (121_332, 3)
