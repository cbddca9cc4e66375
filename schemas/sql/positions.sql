-- `_replay` is python-chess. Columns are renamed, or they would capture a caller's of the same name.

-- The FEN after a ply of a game: 0 gives the starting position, and `ply - 1` the one before a
-- move. NULL if the lake has no such game or ply.
CREATE MACRO fen_at(game_id, ply) AS (
    SELECT _replay(_start_fen, _variant, coalesce(_line, ''), ply::INTEGER)
    FROM (
        SELECT g.game_id, any_value(g.start_fen), any_value(g.variant) FROM games AS g GROUP BY ALL
    ) AS _starts (_id, _start_fen, _variant),
    (
        SELECT string_agg(_uci, ' ' ORDER BY _ply) AS _line
        FROM (SELECT DISTINCT p.game_id, p.ply, p.uci FROM plies AS p) AS _moves (_id, _ply, _uci)
        WHERE _moves._id = game_id
    )
    WHERE _starts._id = game_id
);
