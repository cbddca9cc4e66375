"""Reading PGN as a run does, without a lake."""

import random
import struct
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import chess
import chess.pgn
import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.base.retry import Patience
from plymill.pipeline.ingest.decompress import zstd
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.ingest.scan import scan_dump
from plymill.pipeline.ingest.scan_ranges import scan_range
from plymill.pipeline.pgn.replay import replay_games
from plymill.schemas.records import Tally
from plymill.schemas.selection import Bookmark, Selection
from plymill.schemas.tables import CANDIDATES

PROVENANCE = ["dump", "dump_id", "byte_offset", "text_hash"]
EVERYTHING, BEGINNING = Selection(), Bookmark()


@dataclass
class Reading:
    segments: list
    error: str | None

    @cached_property
    def candidates(self):
        return pa.concat_tables([CANDIDATES.empty_table(), *(s.candidates for s in self.segments)])

    @cached_property
    def replayed(self):
        return replay_games(self.candidates, embedded_evals=True)

    @property
    def tally(self):
        return sum((segment.tally for segment in self.segments), Tally())

    @property
    def ids(self):
        return self.candidates["game_id"].to_pylist()

    @property
    def found(self):
        """What must not depend on how a dump is stored or scanned."""
        return self.candidates.drop_columns(["dump", "dump_id"]).to_pylist(), self.tally

    @property
    def games(self):
        return self.replayed.games.drop_columns(PROVENANCE).to_pylist()

    @property
    def plies(self):
        return self.replayed.plies.to_pylist()

    @property
    def rejects(self):
        tables = [*(segment.rejects for segment in self.segments), self.replayed.rejects]
        return [(row["reason"], row["detail"]) for table in tables for row in table.to_pylist()]

    @property
    def lines(self):
        """Each game's moves as one string of SAN."""
        san = iter(self.replayed.plies["san"].to_pylist())
        return [" ".join(next(san) for _ in range(game["ply_count"])) for game in self.games]


def scan(source, selection=EVERYTHING, start=BEGINNING, limit=None, ranges=None, checksum=None):
    segments = []
    try:
        (dump,) = find_dumps([source], checksum, Patience(0.5))
        segments.extend(scan_dump(dump, selection, start, limit, ranges))
    except PlymillError as error:
        return Reading(segments, str(error))
    return Reading(segments, None)


def read(content, *arguments, name="games.pgn", **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return scan(path, *arguments, **options)


def in_process(requests):
    return (scan_range(request, None) for request in requests)


def pgn(moves="1. e4 e5 1-0", **tags):
    pairs = {"Event": "Test", "White": "Ann", "Black": "Bob"} | tags
    lines = [f'[{name} "{value}"]\n' for name, value in pairs.items() if value is not None]
    return f"{''.join(lines)}\n{moves}\n\n"


def lichess(number, moves="1. e4 e5 2. Nf3 Nc6 1-0", **tags):
    usual = {
        "Event": "Rated Blitz game",
        "Site": f"https://lichess.org/g{number:07}",
        "Result": moves.split()[-1],
        "UTCDate": "2024.03.15",
        "WhiteElo": 1500,
        "BlackElo": 1600,
        "TimeControl": "180+2",
        "Termination": "Normal",
    }
    return pgn(moves, **usual | tags)


def month(games):
    return "".join(lichess(number) for number in range(games)).encode()


def zstd_frame(data):
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})


def pzstd(data, frame_bytes):
    frames = [zstd_frame(data[at : at + frame_bytes]) for at in range(0, len(data), frame_bytes)]
    return b"".join(struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame for frame in frames)


def random_board(seed, plies):
    """A game of random moves, which is rich in promotions, checks and ambiguous moves."""
    chance, board = random.Random(seed), chess.Board()
    while len(board.move_stack) < plies and (moves := list(board.legal_moves)):
        special = [m for m in moves if board.is_castling(m) or board.is_en_passant(m)]
        pushes = [m for m in moves if board.piece_type_at(m.from_square) == chess.PAWN]
        board.push(chance.choice(special or (pushes if chance.random() < 0.3 else []) or moves))
    return board


def movetext_of(board):
    return f"{chess.Board().variation_san(board.move_stack)} *".strip()
