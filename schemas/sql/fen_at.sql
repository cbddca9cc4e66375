-- `_replay` is python-chess. Columns are renamed so that they cannot capture the caller's own.

-- Unless an inequality also refers to the caller's game, DuckDB aggregates all games before it joins.
CREATE MACRO _reach(of_game, after_ply) AS CASE WHEN of_game <> '' THEN after_ply END;

CREATE MACRO _replayed_fen(of_game, after_ply) AS (
    SELECT _replay(_start_fen, _variant, coalesce(_line, ''), after_ply::INTEGER)
    FROM (
        -- Every analysis of a game has the same moves, so any one will do.
        SELECT any_value(_fen) AS _start_fen, any_value(_kind) AS _variant, count(*) AS _copies
        FROM (SELECT g.game_id, g.start_fen, g.variant, g.ply_count FROM games AS g)
            AS _ (_id, _fen, _kind, _plies)
        WHERE _id = of_game AND _plies >= _reach(of_game, after_ply)
    ), (
        SELECT string_agg(_uci, ' ' ORDER BY _ply) AS _line
        FROM (
            SELECT DISTINCT _ply, _uci
            FROM (SELECT p.game_id, p.ply, p.uci FROM stored.plies AS p) AS _ (_id, _ply, _uci)
            WHERE _id = of_game AND _ply <= _reach(of_game, after_ply)
        )
    )
    WHERE _copies > 0
);

-- DuckDB binds a macro as it is created, so this has no rows until then, and no file is opened.
CREATE VIEW stored.boards AS SELECT '' AS game_id, 0 AS ply, NULL AS board LIMIT 0;

-- The FEN after a ply of a game; ply 0 is its start. `fen_at(game_id, ply - 1)` is the position
-- before a move. NULL if the lake has no such game or ply. It replays the game, which is slow, unless
-- `grade --positions` has stored its boards.
CREATE MACRO fen_at(of_game, after_ply) AS (
    SELECT coalesce(_stored_fen, _replayed_fen(CASE WHEN _stored_fen IS NULL THEN of_game END, after_ply))
    FROM (
        SELECT board_fen(any_value(_board)) AS _stored_fen
        FROM stored.boards AS _ (_id, _ply, _board)
        WHERE _id = of_game AND _ply BETWEEN after_ply AND _reach(of_game, after_ply)
    )
);

CREATE OR REPLACE VIEW stored.boards WITH (defer_binding) AS
SELECT game_id, ply, board FROM stored.positions
UNION ALL
SELECT game_id, ply, board FROM stored.start_boards;
