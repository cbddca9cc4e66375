"""Nights over folders of months whose files share their names."""

import os
import shutil

import pytest

from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.status import lake_status
from tests.harness.dumps import dump, game

EMBEDDED = '[[grade]]\nevals = "embedded"\n'
DROP = 'settle_seconds = 0\n[[source]]\nfolder = "drop"\n'
MONTHS = [
    f"{month}/train-{part}.pgn"
    for month in ("year=2023/month=12", "year=2024/month=01", "year=2024/month=02")
    for part in (0, 1)
]


def write(tmp_path, paths):
    for number, path in enumerate(paths):
        dump(tmp_path / "drop" / path, [number])


def graded(night):
    return [run.dump for run in night.runs]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("paths", "order"),
    [
        (MONTHS, [0, 1, 2, 3, 4, 5]),
        (["01/a.pgn", "01/b.pgn", "01/c.pgn", "02/a.pgn", "02/b.pgn"], [0, 1, 2, 3, 4]),
        (["a/2024-02.pgn", "b/2024-01.pgn"], [1, 0]),
    ],
)
@pytest.mark.parametrize(("first", "step"), [("oldest", 1), ("newest", -1)])
def test_months_are_not_interleaved(tmp_path, in_process, paths, order, first, step):
    write(tmp_path, paths)
    names = graded(in_process(DROP + EMBEDDED, order=first))
    for name, number in zip(names, order[::step], strict=True):
        assert paths[number].endswith(name)
    assert len(set(names)) == len(paths)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "matching"),
    [("*year=2024*", MONTHS[2:]), ("train-1*", MONTHS[1::2]), ("*drop*", [])],
)
def test_a_pattern_matches_the_file_name_or_the_path(tmp_path, in_process, pattern, matching):
    write(tmp_path, MONTHS)
    assert graded(in_process(f'{DROP}match = "{pattern}"\n{EMBEDDED}')) == matching


def test_a_list_and_a_bucket_are_matched_by_path_too(web, s3, in_process):
    web.files = {f"/{path}": game(number).encode() for number, path in enumerate(MONTHS)}
    for path, content in web.files.items():
        s3.put_object(Bucket="chess", Key=f"drop{path}", Body=content)
    web.files["/month.pgn"] = "\n".join(MONTHS).encode()
    listed = f'[[source]]\nlist = "{web.url}"\nchecksums = ""\nmatch = "year=2024/*"\n'
    assert graded(in_process(listed + EMBEDDED)) == MONTHS[2:]
    bucket = '[[source]]\nbucket = "s3://chess/drop"\nmatch = "year=2023/*"\n'
    assert graded(in_process(bucket + EMBEDDED)) == MONTHS[:2]


def test_a_dump_whose_name_changes_is_not_graded_again(tmp_path, in_process):
    write(tmp_path, ["a.pgn"])
    in_process(DROP + EMBEDDED)
    (tmp_path / "drop/month=01").mkdir()
    shutil.move(tmp_path / "drop/a.pgn", tmp_path / "drop/month=01")
    night = in_process(DROP + EMBEDDED)
    assert (night.runs, night.up_to_date) == ((), 1)


def test_a_failed_month_stays_in_status_when_the_next_arrives(tmp_path, in_process):
    dump(tmp_path / "drop/01/games.pgn", ["<html>502 Bad Gateway</html>"])
    in_process(DROP + EMBEDDED)
    dump(tmp_path / "drop/02/games.pgn", [1])
    in_process(DROP + EMBEDDED)
    runs = lake_status(Lake.open(tmp_path / "lake")).runs
    assert [(run.dumps, run.state) for run in runs] == [
        (("01/games.pgn",), "incomplete"),
        (("02/games.pgn",), "complete"),
    ]


def test_a_file_name_that_is_not_utf_8_reaches_the_summary(tmp_path, in_process):
    write(tmp_path, [os.fsdecode(b"caf\xe9.pgn")])
    assert graded(in_process(DROP + EMBEDDED)) == ["caf\ufffd.pgn"]
