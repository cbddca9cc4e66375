-- Needs: sample_steps
-- The scores that {{ metric.method }} gives each phase. All metrics of one method share them.
CREATE OR REPLACE TEMP TABLE phase_scores AS
SELECT
    game_id, color, lichess_phase,
    {{ metrics | selectattr("method", "eq", metric.method) | rejectattr("is_fitted") | rejectattr("own") | join(", ", "measure") }}
FROM _scores('sample_steps', '{{ metric.method }}', true);
