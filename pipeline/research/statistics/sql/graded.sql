-- The macros that start with `_` are those that grade the lake itself.
CREATE OR REPLACE TEMP TABLE sample_plies AS FROM ply_sample;
CREATE OR REPLACE TEMP VIEW unbounded_steps AS FROM _steps('ply_games', 'sample_plies');

CREATE OR REPLACE TEMP TABLE sample_steps AS
SELECT
    analysis, game_id, ply, lichess_phase, legal_moves, is_book, is_best, seconds_spent,
    eval_before_cp, eval_before_mate, eval_cp, eval_mate,
    -- The clock after a move would depend on how long the move itself took.
    _own_last_clock AS clock_before,
    _sign, _phase_first, _phase_last, _phase_end, _game_last, _game_end,
    speed_number(speed) AS speed,
    (list_position({{ phases | quoted_list }}, lichess_phase) - 1)::TINYINT AS phase,
    if(color = 'white', white_group, black_group) AS own,
    if(color = 'white', black_group, white_group) AS rival,
    weight
FROM _bounded('unbounded_steps', 'sample_plies')
JOIN (SELECT game_id, speed, white_group, black_group, weight FROM ply_games) USING (game_id);

DROP TABLE sample_plies;
