"""Dumps that share a file name, as the months of Lichess's Parquet datasets do."""

import gzip
import hashlib

import pytest

from plymill import PlymillError
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.status import lake_status
from tests.harness.dumps import dump, game, globbed
from tests.harness.inline import grade_embedded

PARTITIONED = ["year=2023/month=12/train.pgn", "year=2024/month=01/train.pgn"]
PLAIN = ["2023/12/games.pgn", "2024/01/games.pgn"]


def write(folder, paths):
    return [dump(folder / path, [number]) for number, path in enumerate(paths)]


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def names(*sources):
    return [found.name for found in find_dumps(sources)]


@pytest.mark.parametrize("paths", [PARTITIONED, PLAIN])
@pytest.mark.slow
def test_games_name_their_month_however_the_files_were_given(tmp_path, paths):
    files = write(tmp_path / "data", paths)
    assert names(*files) == names(tmp_path / "data") == names(f"{tmp_path}/**/*.pgn") == paths
    grade_embedded(files, tmp_path / "lake")
    assert globbed(tmp_path / "lake", "games", "dump") == [(path,) for path in paths]


def test_a_file_alone_keeps_only_its_partition_folders(tmp_path, monkeypatch):
    partitioned, plain = write(tmp_path, [PARTITIONED[0], PLAIN[0]])
    assert names(partitioned, plain) == [PARTITIONED[0], "games.pgn"]
    monkeypatch.chdir(partitioned.parent)
    assert names("train.pgn") == [PARTITIONED[0]]


def test_downloads_are_named_like_files(web):
    paths = ["/data/year%3D2024/month%3D01/train.pgn", "/ann/2024/01/pgn", "/ann/2024/02/pgn"]
    web.files = {path: game(number).encode() for number, path in enumerate(paths)}
    site = web.url.removesuffix("/month.pgn").replace("//", "//ann:s3cret@")
    urls = [f"{site}{path}?token=s3cret" for path in paths]
    assert names(*urls) == [PARTITIONED[1], "01/pgn", "02/pgn"]


@pytest.mark.parametrize("paths", [PARTITIONED, PLAIN, ["games.pgn", "old/games.pgn"]])
@pytest.mark.parametrize("written", ["{}", "./{}", "*data\\{}", "/another/host/data/{}"])
def test_each_file_is_checked_against_its_own_line(tmp_path, paths, written):
    files, sums = write(tmp_path / "data", paths), tmp_path / "sums.txt"
    digests = [sha256(file) for file in files]
    lines = (f"{d} {written.format(path)}\n" for d, path in zip(digests, paths, strict=True))
    sums.write_text("".join(lines))
    assert [found.sha256 for found in find_dumps(files, str(sums))] == digests
    assert [find_dumps([file], str(sums))[0].sha256 for file in files] == digests


def test_a_month_that_is_not_listed_does_not_get_the_checksum_of_another(tmp_path):
    listed, other = write(tmp_path, ["year=2023/month=01/a.pgn", "year=2024/month=01/a.pgn"])
    (tmp_path / "sums.txt").write_text(f"{sha256(listed)}  year=2023/month=01/a.pgn\n")
    with pytest.raises(PlymillError, match="no SHA-256 for year=2024/month=01/a"):
        find_dumps([other], str(tmp_path / "sums.txt"))


def test_a_moved_file_is_checked_unless_several_lines_could_be_its_own(tmp_path):
    file, sums = dump(tmp_path / "a.pgn", [1]), tmp_path / "sums.txt"
    sums.write_text(f"{sha256(file)}  month=01/a.pgn\n")
    assert find_dumps([file], str(sums))[0].sha256 == sha256(file)
    sums.write_text(f"{sha256(file)}  month=01/a.pgn\n{'0' * 64}  month=02/a.pgn\n")
    with pytest.raises(PlymillError, match=r"several files named a\.pgn"):
        find_dumps([file], str(sums))


@pytest.mark.slow
@pytest.mark.parametrize("folders", [("month=01", "month=02"), ("january", "february")])
def test_status_shows_a_failed_month_after_the_next_is_complete(tmp_path, folders):
    for number, (folder, end) in enumerate(zip(folders, (-300, None), strict=True)):
        file = dump(tmp_path / folder / "a.pgn.gz", range(10 * number, 10 * number + 9))
        file.write_bytes(gzip.compress(file.read_bytes())[:end])
        grade_embedded(file, tmp_path / "lake")
    runs = lake_status(Lake.open(tmp_path / "lake")).runs
    assert [run.state for run in runs] == ["incomplete", "complete"]
