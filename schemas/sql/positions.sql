-- The positions layer, and the key to look a position up by.

CREATE VIEW positions WITH (defer_binding) AS FROM stored.positions WHERE _needs_layer('positions');

-- The board of a FEN as 64 characters from a8 to h1, with a dot for each empty square.
CREATE MACRO _squares(fen) AS replace(_dotted(fen), '/', '');

-- The numbers of Polyglot's keys, from 1. A right that names a rook's file is on the side where
-- that rook stands. En passant counts if a pawn stands ready to take.
CREATE MACRO _key_numbers(board, turn, rights, passed) AS list_concat(
    [
        64 * (strpos('pPnNbBrRqQkK', board[i + 1]) - 1) + xor(i, 56) + 1
        FOR i IN range(64) IF board[i + 1] <> '.'
    ],
    [
        769 + 2 * (c = lower(c))::INTEGER + CASE
            WHEN lower(c) IN ('k', 'q') THEN lower(c) = 'q'
            ELSE ascii(lower(c)) - 97 < (strpos(board, if(c = lower(c), 'k', 'K')) - 1) % 8
        END::INTEGER
        FOR c IN string_split(rights, '') IF c NOT IN ('-', '')
    ],
    [
        773 + f FOR f IN [ascii(passed) - 97]
        IF f BETWEEN 0 AND 7 AND (
            (f > 0 AND board[if(turn = 'w', 24, 32) + f] = if(turn = 'w', 'P', 'p'))
            OR (f < 7 AND board[if(turn = 'w', 26, 34) + f] = if(turn = 'w', 'P', 'p'))
        )
    ],
    if(turn = 'w', [781], [])
);

-- A FEN's castling rights. If it states none, those of each king and rook on their usual squares.
CREATE MACRO _castling_rights(board, stated) AS if(stated <> '', stated, concat(
    if(board[61] = 'K' AND board[64] = 'R', 'K', ''),
    if(board[61] = 'K' AND board[57] = 'R', 'Q', ''),
    if(board[5] = 'k' AND board[8] = 'r', 'k', ''),
    if(board[5] = 'k' AND board[1] = 'r', 'q', '')
));

-- NULL for a text that is no FEN.
CREATE MACRO _position_hash(fen) AS CASE
    WHEN fen IS NULL THEN NULL
    WHEN NOT regexp_matches(trim(fen), '^([pnbrqkPNBRQK1-8]+/){7}[pnbrqkPNBRQK1-8]+ [wb]( [KQA-Hkqa-h-]+( (-|[a-h][36])( .*)?)?)?$')
        OR length(_squares(fen)) <> 64
        THEN NULL
    ELSE list_aggregate(
        list_select(_zobrist_keys(), _key_numbers(
            _squares(fen),
            split_part(trim(fen), ' ', 2),
            _castling_rights(_squares(fen), split_part(trim(fen), ' ', 3)),
            split_part(trim(fen), ' ', 4)
        )),
        'bit_xor'
    )
END;

-- The list keeps the argument out of the lambdas above, where a subquery such as `fen_at` is an error.
-- `error` stays outside the list, or DuckDB would hash a constant FEN again for every row.

-- The `position_hash` of a FEN, which needs at least its board and the side to move. Without
-- castling rights, a king and a rook on their usual squares may castle; write `-` for no rights.
CREATE MACRO position_hash(fen) AS coalesce(
    [_position_hash(_fen) FOR _fen IN [fen::VARCHAR]][1],
    error('position_hash takes a FEN, such as ''8/8/8/8/8/5k2/4p3/4K3 b - -'', not: ' || fen::VARCHAR)
);
