-- Needs: ply_sample, ply_games
-- Positions with a centipawn eval inside the method's clamp, in games with a result. Both are
-- from White's view, and a game's rating is the mean of its players'.
CREATE OR REPLACE TEMP TABLE scored_positions AS
SELECT eval_cp AS cp, g.* EXCLUDE (game_id)
FROM ply_sample
JOIN (
    SELECT
        game_id,
        (CASE result WHEN '1-0' THEN 1 WHEN '0-1' THEN 0 ELSE 0.5 END)::FLOAT AS score,
        speed_number(speed) AS speed,
        CASE WHEN {{ in_pool or "true" }} THEN (white_elo + black_elo) // 2 END AS rating,
        (draw('fold ' || game_id) % {{ folds }})::TINYINT AS fold,
        white_group AS player_group,
        black_group AS opponent_group,
        weight
    FROM ply_games
    WHERE result IS NOT NULL
) AS g USING (game_id)
WHERE abs(eval_cp) <= {{ method.curve.clamp_cp }};
