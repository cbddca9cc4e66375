-- Needs: sample_steps
-- Those moves, each with the first and the last ply of its phase.
CREATE OR REPLACE TEMP TABLE bounded_steps AS
SELECT * EXCLUDE (clock_before_seconds, phase, player_group, opponent_group, is_described, speed, weight)
FROM _bounded('sample_steps', 'sample_steps');
