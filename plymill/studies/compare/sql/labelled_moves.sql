-- Needs: sample_steps
-- The moves that each method with labels counts. Grading them is slow, so it is done once.
CREATE OR REPLACE TEMP TABLE labelled_moves AS
--% for m in methods if m.labels.rule != "none"
SELECT
    {{ methods.index(m) }}::TINYINT AS method, speed, phase, clock_before_seconds, win_percent_before,
    player_group, opponent_group, weight,
    list_position({{ labels | quoted_list }}, label)::TINYINT AS label
FROM _graded('sample_steps', '{{ m.name }}')
WHERE counted AND is_described
{{ ";" if loop.last else "UNION ALL" }}
--% endfor
