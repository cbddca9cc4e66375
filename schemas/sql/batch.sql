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
