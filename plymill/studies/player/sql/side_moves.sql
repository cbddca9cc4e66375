-- Needs: side_steps, sides, time_controls, unshown_time
-- The player's and the peers' moves, with the measures of a single move.
CREATE OR REPLACE TEMP TABLE side_moves AS
SELECT
    game_id, color, ply, is_own, rating_scale, band, player_group, opponent_group, weight,
    speed, opening, lichess_phase, win_loss,
    win_percent_before BETWEEN 10 AND 90 AS is_undecided,
    clock_before_seconds + coalesce(unshown_seconds, 0) AS seconds_left,
    -- The measures, each NULL where it does not apply.
    {{ typical_moves }} * moves.skill AS skill,
    is_blunder AS blunders,
    CASE WHEN opponent_win_loss >= 10 THEN win_loss < 5 END AS punishing,
    -- A clock may show more than the time control gives, as after a gift of time.
    CASE WHEN (ply + 1) // 2 = 20 AND seconds_left IS NOT NULL AND allowed_seconds IS NOT NULL
        THEN greatest(seconds_before_move_20 - seconds_left, 0) / allowed_seconds
    END AS time_used,
    seconds_left < allowed_seconds / 10 AS time_trouble,
    -- Time trouble comes late, when many games are decided and no move can be a blunder.
    CASE WHEN is_undecided AND time_trouble THEN is_blunder END AS blunders_in_time_trouble,
    CASE WHEN is_undecided AND NOT time_trouble THEN is_blunder END AS blunders_with_time
FROM stored.lichess_moves_of('side_steps') AS moves
JOIN (SELECT * EXCLUDE (skill) FROM sides) USING (game_id, color)
LEFT JOIN (SELECT * EXCLUDE (periods) FROM time_controls) USING (game_id, color)
LEFT JOIN unshown_time USING (game_id, ply);
