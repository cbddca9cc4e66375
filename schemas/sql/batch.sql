-- The views over a batch of games in memory.

CREATE VIEW steps WITH (defer_binding) AS FROM _steps('games', 'plies');

-- What scoring reads, to be stored once for all methods. The joins have disturbed the order.
CREATE VIEW bounded_in_order WITH (defer_binding) AS
SELECT
    analysis, game_id, ply, _sign, lichess_phase, legal_moves, is_book, is_best, seconds_spent,
    eval_before_cp, eval_before_mate, eval_cp, eval_mate,
    _phase_first, _phase_last, _phase_end, _game_last, _game_end
FROM _bounded('steps', 'plies')
ORDER BY _row;
