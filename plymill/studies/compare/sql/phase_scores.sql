-- Needs: bounded_steps
-- The scores that {{ metric.method }} gives each phase. All metrics of one method share them.
CREATE OR REPLACE TEMP TABLE phase_scores AS
SELECT
    game_id AS game_number, color, lichess_phase,
    {{ metrics | selectattr("method", "eq", metric.method) | rejectattr("is_fitted") | rejectattr("own") | join(", ", "measure") }}
FROM _scores('bounded_steps', '{{ metric.method }}', true);
