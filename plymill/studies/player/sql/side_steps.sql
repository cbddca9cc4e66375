-- Needs: sides
-- The games are chosen before any move is graded, since the lake may have far more.
CREATE OR REPLACE TEMP TABLE side_steps AS
SELECT
    game_id, ply, color, san, uci, best_uci, move_number, phase, lichess_phase, legal_moves,
    eval_cp, eval_mate, judgement, clock_seconds, clock_before_seconds, opponent_cp_loss, opponent_captured,
    _sign, _cp_before, _mate_before, _lichess_cp_loss
FROM stored.steps_of('sides');
