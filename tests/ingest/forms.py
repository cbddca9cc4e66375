"""One set of made-up games, written in each form that plymill reads."""

import csv
import datetime
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq

from tests.ingest.reading import lichess

MOVES = "e4 e5 Nf3 Nc6"
MOVETEXT = (
    "1. e4 { [%eval 0.29] [%clk 0:03:00] } e5 { [%eval -0.05] [%clk 0:03:00] } "
    "2. Nf3 { [%eval #-3] [%clk 0:02:59.5] } Nc6 { [%clk 0:00:07] } 1-0"
)


def rating(number):
    return 1400 + 10 * (number % 30)


def as_pgn(numbers):
    tags = {"UTCTime": "10:00:00", "WhiteRatingDiff": "+6"}
    return "".join(lichess(n, MOVETEXT, WhiteElo=rating(n), **tags) for n in numbers).encode()


def lichess_record(number, **fields):
    return {
        "id": f"g{number:07}",
        "rated": True,
        "speed": "blitz",
        "createdAt": 1710496800123,
        "status": "resign",
        "winner": "white",
        "players": {
            "white": {"user": {"name": "Ann"}, "rating": rating(number), "ratingDiff": 6},
            "black": {"user": {"name": "Bob"}, "rating": 1600},
        },
        "moves": MOVES,
        "clock": {"initial": 180, "increment": 2},
        "clocks": [18000, 18000, 17950, 700, 5],
        "analysis": [{"eval": 29}, {"eval": -5}, {"mate": -3}],
    } | fields


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def as_ndjson(numbers):
    return lines(*map(lichess_record, numbers))


def parquet_rows(numbers):
    constants = {
        "Event": "Rated Blitz game",
        "White": "Ann",
        "Black": "Bob",
        "Result": "1-0",
        "WhiteTitle": pa.scalar(None, pa.string()),
        "BlackElo": pa.scalar(1600, pa.int16()),
        "WhiteRatingDiff": pa.scalar(6, pa.int16()),
        "UTCDate": datetime.date(2024, 3, 15),
        "UTCTime": pa.scalar(36_000, pa.time32("s")),
        "Termination": "Normal",
        "TimeControl": "180+2",
        "movetext": MOVETEXT,
    }
    columns = {name: pa.repeat(value, len(numbers)) for name, value in constants.items()}
    sites = pa.array([f"https://lichess.org/g{number:07}" for number in numbers], pa.string())
    return pa.table(
        {"Site": sites, "WhiteElo": pa.array(map(rating, numbers), pa.int16())} | columns
    )


def parquet_bytes(rows, **options):
    pq.write_table(rows, stream := io.BytesIO(), **{"row_group_size": 7} | options)
    return stream.getvalue()


def as_parquet(numbers):
    return parquet_bytes(parquet_rows(numbers))


def csv_bytes(rows, **dialect):
    """Rows are dictionaries."""
    writer = csv.DictWriter(stream := io.StringIO(), list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return stream.getvalue().encode()


def as_csv(numbers, **dialect):
    return csv_bytes(parquet_rows(numbers).to_pylist(), **dialect)


def pgn_rows(numbers):
    return [{"white_username": "ann", "pgn": as_pgn([number]).decode()} for number in numbers]


def as_csv_of_pgn(numbers):
    return csv_bytes(pgn_rows(numbers))


def as_parquet_of_pgn(numbers):
    return parquet_bytes(pa.Table.from_pylist(pgn_rows(numbers)))


def chess_com_record(number, moves="1. e4 {[%clk 0:09:58.1]} 1... e5 1-0", **fields):
    url = f"https://www.chess.com/game/live/{number}"
    tags = (
        '[Event "Live Chess"]\n[Site "Chess.com"]\n[Result "1-0"]\n[Termination "Ann won on time"]'
    )
    pgn = f'{tags}\n[Link "{url}"]\n\n{moves}\n'
    return {"url": url, "pgn": pgn, "rules": "chess", "rated": True} | fields
