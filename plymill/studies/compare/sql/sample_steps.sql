-- Needs: unbounded_steps, ply_sample, ply_games
-- The moves of `ply_games`. The macros that start with `_` are those that grade the lake itself.
CREATE OR REPLACE TEMP TABLE sample_steps AS
SELECT
    analysis, game_id, ply, lichess_phase, legal_moves, is_book, is_best, seconds_spent,
    _cp_before, _mate_before, eval_cp, eval_mate,
    -- The clock after a move would depend on how long the move itself took.
    clock_before_seconds,
    _sign, _phase_first, _phase_last, _phase_end, _game_last, _game_end,
    speed_number(speed) AS speed,
    (list_position({{ phases | quoted_list }}, lichess_phase) - 1)::TINYINT AS phase,
    if(color = 'white', white_group, black_group) AS player_group,
    if(color = 'white', black_group, white_group) AS opponent_group,
    is_described(if(color = 'white', white_id, black_id)) AS is_described,
    weight
FROM _bounded('unbounded_steps', 'ply_sample')
JOIN (SELECT game_id, speed, white_id, black_id, white_group, black_group, weight FROM ply_games) USING (game_id);
