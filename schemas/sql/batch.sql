-- The views over a batch of games in memory.

CREATE VIEW steps WITH (defer_binding) AS FROM _steps('games', 'plies');

-- What labels and scores read and what `plies` stores, to be computed once for all of them.
CREATE VIEW bounded_steps WITH (defer_binding) AS
SELECT
    analysis, game_id, ply, _sign, lichess_phase, legal_moves, is_book, is_best, eval_cp, eval_mate,
    _cp_before, _mate_before, mover, mover_rating, game_speed, game_date, move_number,
    clock_before_seconds, seconds_spent, _lichess_cp_loss, opponent_cp_loss, opponent_captured, phase,
    _phase_first, _phase_last, _phase_end, _game_last, _game_end, _row
FROM _bounded('steps', 'plies');

-- The columns of `bounded_steps` that one method's scores read.
CREATE MACRO _scored_steps(steps_table) AS TABLE
SELECT
    analysis, game_id, ply, _sign, lichess_phase, legal_moves, is_book, is_best, eval_cp, eval_mate,
    _cp_before, _mate_before, seconds_spent, _phase_first, _phase_last, _phase_end, _game_last,
    _game_end, _row
FROM _bounded(steps_table, 'plies');

CREATE VIEW scored_steps WITH (defer_binding) AS FROM _scored_steps('steps');

-- The same rows, for plies that already have what they take from their neighbours.
CREATE VIEW stored_scored_steps WITH (defer_binding) AS
WITH stored_steps AS (
    SELECT *, mover_cp_before AS _cp_before, mover_mate_before AS _mate_before
    FROM _with_sign('plies')
)
FROM _scored_steps('stored_steps');
