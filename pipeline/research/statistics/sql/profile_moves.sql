-- The games are chosen before any move is graded, since the lake may have far more.
CREATE TEMP TABLE profile_steps AS
SELECT
    game_id, ply, color, san, uci, best_uci, move_number, phase, lichess_phase, legal_moves,
    eval_cp, eval_mate, judgement, clock_before_seconds, opponent_cp_loss, opponent_captured,
    _sign, _cp_before, _mate_before, _lichess_cp_loss
FROM stored.steps_of('profile_sides');

CREATE TEMP TABLE profile_moves AS
SELECT
    game_id, color, ply, is_own, rating_scale, band, player_group, opponent_group, weight,
    speed, opening, lichess_phase, win_loss,
    win_percent_before BETWEEN 10 AND 90 AS is_undecided,
    -- The measures, each NULL where it does not apply.
    {{ typical_moves }} * moves.skill AS skill,
    is_blunder AS blunders,
    CASE WHEN opponent_win_loss >= 10 THEN win_loss < 5 END AS punishing,
    CASE WHEN move_number = 20
        THEN 1 - (clock_before_seconds + 21 * increment_seconds) / allowed_seconds
    END AS time_used,
    clock_before_seconds < allowed_seconds / 10 AS time_trouble,
    -- Time trouble comes late, when many games are decided and no move can be a blunder.
    CASE WHEN is_undecided AND time_trouble THEN is_blunder END AS blunders_in_time_trouble,
    CASE WHEN is_undecided AND NOT time_trouble THEN is_blunder END AS blunders_with_time
FROM stored.lichess_moves_of('profile_steps') AS moves
JOIN (SELECT * EXCLUDE (skill) FROM profile_sides) USING (game_id, color);

CREATE TEMP VIEW profile_phases AS
UNPIVOT (SELECT * EXCLUDE (accuracy) FROM profile_sides)
ON opening_accuracy_lichess AS opening,
    middlegame_accuracy_lichess AS middlegame,
    endgame_accuracy_lichess AS endgame
INTO NAME lichess_phase VALUE accuracy;

SELECT count(DISTINCT game_id) AS games FROM profile_moves WHERE is_own AND time_trouble IS NOT NULL;
