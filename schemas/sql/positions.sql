-- `_replay` is python-chess. Columns are renamed so that they cannot capture the caller's own.

-- The FEN after a ply of a game; ply 0 is its start. `fen_at(game_id, ply - 1)` is the position
-- before a move. NULL if the lake has no such game or ply.
CREATE MACRO fen_at(of_game, after_ply) AS (
    SELECT _replay(_start_fen, _variant, coalesce(_line, ''), after_ply::INTEGER)
    FROM (
        SELECT g.game_id, any_value(g.start_fen), any_value(g.variant) FROM games AS g GROUP BY ALL
    ) AS _starts (_id, _start_fen, _variant),
    (
        SELECT string_agg(_uci, ' ' ORDER BY _ply) AS _line
        FROM (SELECT DISTINCT p.game_id, p.ply, p.uci FROM stored.plies AS p) AS _moves (_id, _ply, _uci)
        WHERE _moves._id = of_game
    )
    WHERE _starts._id = of_game
);
