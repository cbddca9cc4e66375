-- The weighting of each analysis.
--% if runs_overlap
FROM stored.weighting('stored.members')
--% else
-- A game has the weight that its one run gave it, and the distinct weights are quick to read.
WITH weights AS (
    SELECT analysis, _weight(run_weight, weight, has_source, source_weight) AS weight
    FROM stored.run_designs
    LEFT JOIN (SELECT DISTINCT run, weight, source_weight FROM stored.run_weights) USING (run)
    WHERE run IN {{ runs | quoted_list }}::VARCHAR[]
)
FROM stored.weighting('weights')
--% endif
ORDER BY analysis;
