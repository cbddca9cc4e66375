-- Needs: phase_scores, numbered_games
-- Each phase that {{ metric.label }} scores, taken as a game of its own.
CREATE OR REPLACE TEMP TABLE phase_sides AS
SELECT
    list_position({{ phases | quoted_list }}, lichess_phase::VARCHAR) - 1 AS phase,
    if(color = 'white', white_group, black_group) AS player_group,
    if(color = 'white', black_group, white_group) AS opponent_group,
    weight,
    scores.{{ metric.measure }} AS {{ metric.column }}
FROM phase_scores AS scores
JOIN numbered_games USING (game_number)
WHERE scores.{{ metric.measure }} IS NOT NULL AND if(color = 'white', is_white_described, is_black_described);
