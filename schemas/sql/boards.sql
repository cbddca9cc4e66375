-- The macros that read a board. schemas/boards.py has its fields. Each gives NULL for a NULL board.

CREATE MACRO _first_field(fen) AS regexp_extract(fen, '\S+');

-- The first field of a FEN, with a dot for each empty square.
CREATE MACRO _dotted(fen) AS list_reduce(
    ['1', '2', '3', '4', '5', '6', '7', '8'],
    lambda text, digit: replace(text, digit, repeat('.', digit::INTEGER)),
    _first_field(fen)
);

-- The squares on which a placement has this piece, as a bitboard. Its highest bit is h8.
CREATE MACRO _squares_of(placement, letter) AS regexp_replace(
    replace(array_to_string(list_reverse(string_split(reverse(_dotted(placement)), '/')), ''), letter, '1'),
    '[^1]', '0', 'g'
)::BIT::UBIGINT;

-- With a constant placement, DuckDB drops the test of an absent piece, and does not read its column.
CREATE MACRO _has_all(bitboard, placement, letter) AS
    NOT contains(_first_field(placement), letter)
    OR bitboard & _squares_of(placement, letter) = _squares_of(placement, letter);

-- Whether the board has every piece of the placement on its square. A placement is the first field
-- of a FEN, and its empty squares match anything.
CREATE MACRO board_contains(board, placement) AS CASE
    WHEN NOT regexp_full_match(_dotted(placement), '([pnbrqkPNBRQK.]{8}/){7}[pnbrqkPNBRQK.]{8}') THEN error(
        'board_contains takes a placement of 8 ranks with 8 squares each, such as '
        || '''8/8/8/3p4/3P4/8/8/8'', not: ' || placement
    )
    WHEN NOT regexp_matches(_first_field(placement), '[A-Za-z]') THEN board['white_king'] >= 0
    ELSE true
--% for letter, name in bitboards.items()
        AND _has_all(board['{{ name }}'], placement, '{{ letter }}')
--% endfor
END;

CREATE MACRO _square_bit(square) AS CASE
    WHEN NOT regexp_full_match(square, '[a-hA-H][1-8]') THEN error('A square is written like ''e4'', not: ' || square)
    ELSE 1::UBIGINT << (ascii(lower(square)) - 97 + 8 * (ascii(square[2]) - 49))::UBIGINT
END;

CREATE MACRO _piece_on(board, bit) AS CASE
--% for letter, name in bitboards.items()
    WHEN board['{{ name }}'] & bit > 0 THEN '{{ letter }}'
--% endfor
    WHEN board['white_king'] & bit = 0 THEN '.'
END;

-- The piece on a square such as `'e4'`, as its letter in a FEN: `N` is a white knight, and `n` a
-- black one. An empty square gives `.`.
CREATE MACRO piece_at(board, square) AS _piece_on(board, _square_bit(square));

-- One rank of a bitboard, with each square's bit moved to a hexadecimal digit of its own.
CREATE MACRO _hex_digits(bitboard, rank) AS
    ('{{ hex_digits }}'::BIGINT[])[((bitboard >> (8 * rank - 8)::UBIGINT) & 255)::INTEGER + 1];

-- The first field of a FEN, from the four bits of each square's place in `.{{ bitboards | join }}`.
CREATE MACRO _placement(bits) AS
    {{ "replace(" * 8 }}array_to_string([
        translate(
            printf('%08x', _hex_digits(bits['1'], _rank) + 2 * _hex_digits(bits['2'], _rank)
                + 4 * _hex_digits(bits['4'], _rank) + 8 * _hex_digits(bits['8'], _rank)),
            '0123456789abc', '.{{ bitboards | join }}'
        )
        FOR _rank IN [8, 7, 6, 5, 4, 3, 2, 1]
    ], '/')
--% for run in range(8, 0, -1)
    , '{{ "." * run }}', '{{ run }}')
--% endfor
;

-- The board's FEN. It names an en passant square only if the capture is legal.
CREATE MACRO board_fen(board) AS [
    _placement(_bits) FOR _bits IN [{
--% for bit in (1, 2, 4, 8)
        '{{ bit }}': 0::UBIGINT {%- for name in bitboards.values() %}{% if loop.index // bit % 2 %} | board['{{ name }}']{% endif %}{% endfor %},
--% endfor
    }]
][1] || ' ' || board['turn'] || ' ' || board['castling'] || ' ' || board['en_passant']
    || ' ' || board['halfmove_clock'] || ' ' || board['move_number'];

CREATE MACRO _by_color(color, if_white, if_black) AS CASE
    WHEN lower(color) = 'white' THEN if_white
    WHEN lower(color) = 'black' THEN if_black
    WHEN color IS NOT NULL THEN error('A colour is ''white'' or ''black'', not: ' || color)
END;

-- The squares that are some ranks behind or ahead of a set, from White's view. A shift may not overflow.
CREATE MACRO _or_behind(squares, ranks) AS squares | (squares >> (8 * ranks)::UBIGINT);
CREATE MACRO _ahead(squares, ranks) AS (squares & (~0::UBIGINT >> (8 * ranks)::UBIGINT)) << (8 * ranks)::UBIGINT;
CREATE MACRO _or_ahead(squares, ranks) AS squares | _ahead(squares, ranks);
CREATE MACRO _all_behind(squares) AS _or_behind(_or_behind(_or_behind(squares >> 8, 1), 2), 4);
CREATE MACRO _all_ahead(squares) AS _or_ahead(_or_ahead(_or_ahead(_ahead(squares, 1), 1), 2), 4);
CREATE MACRO _beside(squares) AS
    ((squares & '0x7F7F7F7F7F7F7F7F'::UBIGINT) << 1) | ((squares >> 1) & '0x7F7F7F7F7F7F7F7F'::UBIGINT);
-- The whole files of a set that has no square on the first rank, as no pawn has.
CREATE MACRO _files_of(squares) AS (_all_behind(squares) & 255) * '0x0101010101010101'::UBIGINT;

CREATE MACRO _count_on(squares, files) AS CASE
    WHEN NOT regexp_full_match(files, '[a-h]+') THEN error('Files are written like ''d'' or ''abc'', not: ' || files)
    ELSE bit_count(squares & repeat(
        regexp_replace(translate('hgfedcba', files, repeat('1', length(files))), '[^1]', '0', 'g'), 8
    )::BIT::UBIGINT)::INTEGER
END;

CREATE MACRO _pawns(board, color) AS _by_color(color, board['white_pawns'], board['black_pawns']);

-- How many pawns of `'white'` or `'black'` have no pawn of their colour on a neighbouring file. With
-- `files := 'd'`, it counts only isolated queen's pawns.
CREATE MACRO isolated_pawns(board, color, files := 'abcdefgh') AS
    _count_on(_pawns(board, color) & ~_beside(_files_of(_pawns(board, color))), files);

-- How many of a colour's pawns stand behind another on their file. Two pawns on a file count as one.
CREATE MACRO doubled_pawns(board, color, files := 'abcdefgh') AS
    _count_on(_pawns(board, color) & _all_behind(_pawns(board, color)), files);

-- How many of a colour's pawns have no enemy pawn ahead, on their own file or a neighbouring one.
CREATE MACRO passed_pawns(board, color, files := 'abcdefgh') AS _count_on(
    _by_color(
        color,
        board['white_pawns'] & ~_all_behind(board['black_pawns'] | _beside(board['black_pawns'])),
        board['black_pawns'] & ~_all_ahead(board['white_pawns'] | _beside(board['white_pawns']))
    ),
    files
);

CREATE MACRO _on_both_shades(squares) AS
    squares & '0x55AA55AA55AA55AA'::UBIGINT > 0 AND squares & '0xAA55AA55AA55AA55'::UBIGINT > 0;

-- Whether a colour has a bishop on a light square and one on a dark square.
CREATE MACRO has_bishop_pair(board, color) AS
    _on_both_shades(_by_color(color, board['white_bishops'], board['black_bishops']));

-- Whether each colour has exactly one bishop, one on light squares and one on dark. Other pieces may remain.
CREATE MACRO has_opposite_bishops(board) AS
    bit_count(board['white_bishops']) = 1 AND bit_count(board['black_bishops']) = 1
    AND _on_both_shades(board['white_bishops'] | board['black_bishops']);

-- Whether one colour has castled kingside in this game and the other queenside, wherever the kings are now.
CREATE MACRO has_opposite_castling(board) AS CASE
    WHEN board['turn'] IS NOT NULL THEN (board['white_castled'] <> board['black_castled']) IS TRUE
END;
