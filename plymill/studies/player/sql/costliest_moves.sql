-- Needs: side_moves, side_steps, sides
-- The moves that lost the most win percent, at most one of each game, with the moves before them.
WITH worst AS (
    FROM side_moves
    WHERE is_own AND win_loss > 0
    QUALIFY row_number() OVER (PARTITION BY game_id ORDER BY win_loss DESC, ply) = 1
    ORDER BY win_loss DESC, game_id
    LIMIT {{ count }}
)
SELECT
    game_id, url, date, side.speed, color, opponent, ply, move_number, san, uci, best_uci,
    win_percent(_cp_before, _mate_before) AS win_percent_before,
    win_loss, clock_before_seconds, start_fen, variant,
    (SELECT list(uci ORDER BY ply) FROM side_steps AS earlier
        WHERE earlier.game_id = worst.game_id AND earlier.ply < worst.ply) AS line
FROM worst
JOIN side_steps USING (game_id, color, ply)
JOIN sides AS side USING (game_id, color)
ORDER BY win_loss DESC, game_id;
