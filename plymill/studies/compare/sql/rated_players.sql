-- Needs: histories
-- Each player's mean over {{ games }} of their games at one speed. A NULL score is left out of the mean.
CREATE OR REPLACE TEMP TABLE rated_players AS
SELECT
    player_key,
    speed,
--% if games == 1
    min(player_group) AS player_group,
    min(opponent_group) AS opponent_group,
--% else
    (player_key % {{ groups }})::SMALLINT AS player_group,
    (player_key % {{ groups }})::SMALLINT AS opponent_group,
--% endif
    1 AS weight,
    bit_or(scored) AS scored,
--% for m in metrics
    exact_mean({{ m.column }}, {{ m.weight_in_means }}) AS {{ m.column }},
--% endfor
    exact_mean(rating, 1) AS rating
FROM histories
WHERE nth < {{ games }}
GROUP BY player_key, speed
HAVING count(histories.rating) = {{ games }};
