import bz2
import gzip
import hashlib
import io
import lzma
import os
import subprocess
import sys
import threading
import zipfile

import pytest

from plymill.base.errors import PlymillError, UsageError
from plymill.pipeline.ingest import decompress, dump_text, dumps
from plymill.pipeline.ingest.dump_bytes import open_stored
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.lake.lake import Lake
from tests.ingest.reading import lichess, month, pzstd, read, scan, zstd_frame

MONTH = month(300)


def zipped(*contents, **named):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in ({f"{n}.PGN": c for n, c in enumerate(contents)} | named).items():
            file.writestr(name, content)
    return archive.getvalue()


STREAMS = {"zst": zstd_frame, "gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
FORMATS = STREAMS | {"zip": zipped, "pzstd": lambda data: pzstd(data, 5000)}


@pytest.fixture(autouse=True)
def _private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.mark.parametrize("kind", FORMATS)
def test_compression_is_recognised_by_content_and_can_be_resumed(kind):
    stored = FORMATS[kind](MONTH)
    assert read(stored, name="misnamed.txt").found == read(MONTH).found
    first = read(stored, limit=120)
    assert first.ids + read(stored, start=first.segments[-1].end).ids == read(MONTH).ids


@pytest.mark.parametrize("kind", STREAMS)
def test_concatenated_streams_are_one_dump(kind):
    stored = STREAMS[kind](MONTH[:7777]) + STREAMS[kind](MONTH[7777:]) + bytes(8)
    reading = read(stored)
    assert (reading.found, reading.error) == (read(MONTH).found, None)


def test_a_zip_gives_all_its_pgn_files_whatever_their_encodings():
    stored = zipped(lichess(1).strip(), lichess(2).encode("utf-16"), readme="1. e4 is best")
    assert read(stored).ids == ["g0000001", "g0000002"]
    assert "no file that ends in .pgn" in read(zipped(a="x", b="y")).error
    assert "cut short" in read(stored[:-30]).error


@pytest.mark.parametrize("kind", ["zst", "gz", "xz", "pzstd"])
def test_a_cut_file_keeps_its_whole_games_and_is_reported(kind):
    stored = FORMATS[kind](month(3000))
    reading = read(stored[: len(stored) * 2 // 3])
    assert "is cut short" in reading.error
    assert 500 < len(reading.ids) < 3000
    assert reading.candidates["text"].to_pylist() == [
        lichess(n).strip() for n in range(len(reading.ids))
    ]


@pytest.mark.parametrize("held_bytes", [dump_text.HELD_BYTES, 1000], ids=["held", "scouted"])
def test_nothing_is_taken_from_a_frame_that_fails_its_checksum(held_bytes, monkeypatch):
    monkeypatch.setattr(dump_text, "HELD_BYTES", held_bytes)
    monkeypatch.setattr(decompress, "BLOCK_BYTES", 2000)
    half = len(month(150))
    tampered = gzip.compress(MONTH[half:], compresslevel=0).replace(b"1500", b"2500", 1)
    reading = read(gzip.compress(MONTH[:half]) + tampered)
    assert "is corrupt" in reading.error
    assert 149 <= len(reading.ids) <= 150
    assert read(gzip.compress(MONTH)).found == read(MONTH).found


@pytest.mark.parametrize(
    ("filling", "complaint"),
    [
        (b"a", "no end of a game"),
        (b" ", "no end of a game"),
        (b"e4 *\n", "too little for real games"),
        (b"*\n", "no end of a game"),
    ],
)
@pytest.mark.slow
def test_endless_nonsense_is_refused_after_the_games_before_it(filling, complaint):
    reading = read(MONTH + filling * ((24 << 20) // len(filling)))
    assert complaint in reading.error
    assert len(reading.ids) >= 299


def test_a_decompression_bomb_is_refused():
    reading = read(bz2.compress(bytes(1 << 20)) * 1000)
    assert "binary data" in reading.error
    assert "decompression bomb" in read(zstd_frame(MONTH[:20_000] * 2000)).error


def test_folders_and_globs_give_each_dump_once_in_order(tmp_path):
    folder = tmp_path / "drop [new]"
    (folder / "more").mkdir(parents=True)
    files = {
        "b.pgn": 1,
        "a.PGN.gz": 2,
        "more/c.zip": 3,
        "more/copy.pgn": 1,
        "notes.txt": 4,
        ".d.pgn": 5,
    }
    for name, number in files.items():
        (folder / name).write_text(lichess(number))
    assert [dump.name for dump in find_dumps([folder])] == ["a.PGN.gz", "b.pgn", "c.zip"]
    assert [dump.name for dump in find_dumps([f"{tmp_path}/**/*.txt"])] == ["notes.txt"]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [("gone.pgn", "No such file"), ("*.pgn", "No file matches"), (".", "holds no file")],
)
def test_a_missing_dump_is_named_before_any_work(source, complaint, tmp_path):
    with pytest.raises(PlymillError, match=complaint):
        find_dumps([tmp_path / source])


@pytest.mark.parametrize("lake", ["lake", "."])
@pytest.mark.parametrize("source", ["", "**/*.zip", "**"])
def test_what_a_lake_has_staged_is_no_dump(tmp_path, lake, source):
    Lake.open(tmp_path / lake, create=True).store.write("staging/desks/1/tasks/2.zip", b"task")
    (tmp_path / "club/staging").mkdir(parents=True)
    (tmp_path / "club/staging/a.zip").write_bytes(zipped(MONTH))
    assert [dump.name for dump in find_dumps([tmp_path / source])] == ["a.zip"]


def test_a_folder_that_cannot_be_read_is_not_taken_for_empty(tmp_path, monkeypatch, caplog):
    for folder in ("locked", "lost+found"):
        (tmp_path / folder).mkdir()
    (tmp_path / "a.pgn").write_bytes(MONTH)

    def scandir(path, real=os.scandir):  # root can read anything
        if str(path).endswith(("locked", "lost+found")):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert [dump.name for dump in find_dumps([tmp_path])] == ["a.pgn"]
    assert ["locked: Permission denied" in message for message in caplog.messages] == [True]
    with pytest.raises(PlymillError, match="locked: Permission denied"):
        find_dumps([tmp_path / "locked"])


@pytest.mark.parametrize("scheme", ["ftp", "htps"])
def test_an_address_of_another_kind_is_refused_without_its_password(scheme):
    with pytest.raises(UsageError, match=scheme) as refusal:
        find_dumps([f"{scheme}://me:hunter2@127.0.0.1/x.pgn"])
    assert "hunter2" not in str(refusal.value)


def test_pipes_that_begin_alike_are_both_read(tmp_path):
    pipes = [tmp_path / "first", tmp_path / "second"]
    for number, path in enumerate(pipes):
        os.mkfifo(path)
        content = month(400) + lichess(900 + number).encode()
        threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
    found = find_dumps(pipes)
    assert len({dump.id for dump in found}) == 2
    assert [b"g0000901" in open_stored(dump).read() for dump in found] == [False, True]


def test_a_large_file_is_known_by_samples_and_a_stamp(tmp_path, monkeypatch):
    path = tmp_path / "month.pgn"
    path.write_bytes(MONTH)
    assert find_dumps([path])[0].stamp == ""
    monkeypatch.setattr(dumps, "_HASHED_WHOLE_BYTES", 100)
    (before,) = find_dumps([path])
    os.utime(path, (1, 1))
    (touched,) = find_dumps([path.rename(tmp_path / "renamed.pgn")])
    assert before.id == touched.id
    assert before.stamp != touched.stamp


@pytest.mark.parametrize("kind", ["zst", "zip"])
def test_a_named_pipe_is_read_once(kind, tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    threading.Thread(target=path.write_bytes, args=[FORMATS[kind](MONTH)]).start()
    assert scan(path).found == read(MONTH).found


def test_standard_input_is_a_dump():
    program = "from tests.ingest.reading import scan; print(len(scan('-').ids))"
    done = subprocess.run([sys.executable, "-c", program], input=month(999), capture_output=True)
    assert done.stdout == b"999\n", done.stderr


def test_no_game_is_taken_before_the_checksum_is_verified(tmp_path):
    digest = hashlib.sha256(MONTH).hexdigest()
    sums = tmp_path / "sha256sums.txt"
    sums.write_text(f"{'0' * 64}  other.pgn\r\n{digest.upper()} *standard/games.pgn\r\n")
    assert len(read(MONTH, checksum=digest).ids) == len(read(MONTH, checksum=str(sums)).ids) == 300
    wrong = read(MONTH, name="other.pgn", checksum=str(sums))
    assert wrong.segments == []
    assert f"fails its checksum: its SHA-256 is {digest}" in wrong.error
    assert "has no SHA-256 for new.pgn" in read(MONTH, name="new.pgn", checksum=str(sums)).error
    assert "neither 64 hex digits" in read(MONTH, checksum=digest[1:]).error
