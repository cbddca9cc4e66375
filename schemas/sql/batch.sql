-- What grading reads of a batch of games, worked out once for all methods.
CREATE TEMP TABLE steps AS
SELECT
    analysis, game_id, ply, _row, _sign, _phase, legal_moves, is_book, is_best, seconds_spent,
    eval_before_cp, eval_before_mate, eval_cp, eval_mate
FROM _steps('games', 'plies');
