-- Needs: side_moves, side_steps, sides
-- Of the player's moves that meet a condition, those that lost the most win percent. There is at
-- most one of each game, and it has the moves before it.
WITH worst AS (
    SELECT side, ply, win_loss
    FROM (FROM side_moves WHERE is_own AND win_loss > 0)
    JOIN (SELECT side, game_id, color, opening FROM sides) USING (side)
    WHERE {{ condition }}
    QUALIFY row_number() OVER (PARTITION BY game_id ORDER BY win_loss DESC, ply) = 1
    ORDER BY win_loss DESC, game_id
    LIMIT {{ count }}
)
SELECT
    game_id, url, date, year, speed, color, opponent, ply, move_number, own.san, own.uci, own.best_uci,
    win_percent(_cp_before, _mate_before) AS win_percent_before,
    win_loss, clock_before_seconds, start_fen, variant,
    _mate_before AS mate_before, _sign * eval_mate AS mate_after,
    (SELECT list_sort(list(DISTINCT {ply: ply, uci: own.uci})) FROM side_steps AS earlier
        WHERE earlier.own.game_id = sides.game_id AND earlier.ply < worst.ply) AS line
FROM worst
JOIN side_steps USING (side, ply)
JOIN sides USING (side)
ORDER BY win_loss DESC, game_id;
