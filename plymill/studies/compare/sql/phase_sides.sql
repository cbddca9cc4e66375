-- Needs: phase_scores, ply_games
-- Each phase that {{ metric.label }} scores, taken as a game of its own.
CREATE OR REPLACE TEMP TABLE phase_sides AS
SELECT
    list_position({{ phases | quoted_list }}, lichess_phase) - 1 AS phase,
    if(color = 'white', white_group, black_group) AS player_group,
    if(color = 'white', black_group, white_group) AS opponent_group,
    ply_games.weight,
    scores.{{ metric.measure }} AS {{ metric.column }}
FROM phase_scores AS scores
JOIN ply_games USING (game_id)
WHERE scores.{{ metric.measure }} IS NOT NULL AND is_described(if(color = 'white', white_id, black_id));
