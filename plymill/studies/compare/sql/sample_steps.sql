-- Needs: numbered_games
-- The moves of `ply_games`, for the macros that start with `_`, which grade the lake itself.
-- Here `game_id` is the game's number.
CREATE OR REPLACE TEMP TABLE sample_steps AS
SELECT
    0::TINYINT AS analysis, game_number AS game_id, ply, legal_moves, is_book, is_best, seconds_spent,
    _sign, _cp_before, _mate_before, eval_cp, eval_mate,
    -- The clock after a move would depend on how long the move itself took.
    clock_before_seconds,
    lichess_phase::ENUM({{ phases | map("quoted") | join(", ") }}) AS lichess_phase,
    (list_position({{ phases | quoted_list }}, steps.lichess_phase) - 1)::TINYINT AS phase,
    if(_sign = 1, white_group, black_group) AS player_group,
    if(_sign = 1, black_group, white_group) AS opponent_group,
    if(_sign = 1, is_white_described, is_black_described) AS is_described,
    speed, weight
FROM stored.steps_of('numbered_games') AS steps
JOIN numbered_games USING (game_id);
