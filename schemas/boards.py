"""A chess position as one value of a column. schemas/sql/boards.sql has the macros that read it."""

import pyarrow as pa

_PIECES = ("pawns", "knights", "bishops", "rooks", "queens", "king")
# The name of each piece's bitboard, by its letter in a FEN. Bit 0 is a1 and bit 63 is h8.
BITBOARDS = dict(
    zip(
        "PNBRQKpnbrqk",
        (f"{color}_{piece}" for color in ("white", "black") for piece in _PIECES),
        strict=True,
    )
)

# Parquet stores each field as a column. Most stay the same from ply to ply, so they pack well, and
# a pattern reads only those of its own pieces.
BOARD = pa.struct(
    [
        *((name, pa.uint64()) for name in BITBOARDS.values()),
        # The other fields of the FEN, as python-chess writes them.
        ("turn", pa.string()),
        ("castling", pa.string()),
        ("en_passant", pa.string()),
        ("halfmove_clock", pa.int32()),
        ("move_number", pa.int32()),
        # `kingside` or `queenside`, once that colour has castled in the game.
        ("white_castled", pa.string()),
        ("black_castled", pa.string()),
    ]
)
