-- Needs: sides
-- The games are chosen before any move is graded, since the lake may have far more.
-- Of the player's games it has both sides' moves, which lead to the positions that are shown.
CREATE OR REPLACE TEMP TABLE side_steps AS
SELECT
    CASE WHEN steps.color = sides.color THEN side END AS side,
    CASE WHEN is_own THEN {game_id: game_id, san: san, uci: uci, best_uci: best_uci} END AS own,
    ply, move_number, phase, lichess_phase, legal_moves,
    eval_cp, eval_mate, judgement, clock_seconds, clock_before_seconds, opponent_cp_loss, opponent_captured,
    _sign, _cp_before, _mate_before, _lichess_cp_loss
FROM stored.steps_of('sides') AS steps
JOIN (SELECT side, game_id, color, is_own FROM sides) AS sides USING (game_id)
WHERE is_own OR steps.color = sides.color;
