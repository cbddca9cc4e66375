-- Needs: side_steps, sides, side_errors, time_controls, unshown_time
-- The player's and the peers' moves, with the measures of a single move.
CREATE OR REPLACE TEMP TABLE side_moves AS
SELECT
    side, ply, is_own, is_explained, lichess_phase, win_loss, moves.skill, kind,
    judgement IS NOT NULL AS is_error,
    win_percent_before < {{ lost }} AS is_lost,
    win_percent_before BETWEEN 10 AND 90 AS is_undecided,
    clock_before_seconds + coalesce(unshown_seconds, 0) AS seconds_left,
    -- The measures, each NULL where it does not apply.
    is_blunder AS blunders,
    CASE WHEN NOT is_lost THEN win_loss END AS loss,
    CASE WHEN lichess_phase = 'opening' THEN loss END AS opening_loss,
--% for measure in kinds
    CASE WHEN is_explained THEN loss * (kind IS NOT DISTINCT FROM '{{ measure.name }}')::INTEGER END AS {{ measure.name }},
--% endfor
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
JOIN (SELECT side, is_own, is_explained FROM sides) USING (side)
LEFT JOIN (SELECT side, allowed_seconds, seconds_before_move_20 FROM time_controls) USING (side)
LEFT JOIN unshown_time USING (side, ply)
LEFT JOIN side_errors USING (side, ply);
