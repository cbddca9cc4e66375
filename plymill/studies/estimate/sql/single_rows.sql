-- Needs: value_rows, {{ "game_groups" if cluster == "player" else "keyed_games" }}
-- Each row with the terms that are summed. A row whose --cluster is NULL goes with its game.
--% set name = "coalesce(cluster, game_id)" if cluster_sql else "game_id"
CREATE OR REPLACE TEMP VIEW single_rows AS
SELECT
    {{ levels | join(", ") }}, stratum, value IS NOT NULL AS has_value, is_white,
--% if cluster == "player"
    white_group, black_group, are_subjects,
--% else
    -- A row is in one cluster, so both sides have its group.
    coalesce(number, draw('cluster ' || {{ name }}) % {{ groups }})::SMALLINT AS white_group,
    white_group AS black_group,
    false AS are_subjects,
--% endif
--% if x
    -- No slope depends on where x starts, and squares of small numbers lose fewer digits.
    weight * (_x - {{ usual_x }}::DOUBLE) AS x, x * (_x - {{ usual_x }}::DOUBLE) AS xx, x * value AS xy,
    _x AS least_x, _x AS most_x,
--% endif
    1 AS rows, weight AS n, weight * value AS total, value AS least, value AS most
FROM value_rows
--% if cluster == "player"
JOIN game_groups USING (game_id);
--% else
JOIN keyed_games USING (game_id)
LEFT JOIN (
    SELECT name, place - 1 AS number FROM unnest({{ few_clusters | quoted_list }}::VARCHAR[]) WITH ORDINALITY AS numbered (name, place)
) ON name = {{ name }};
--% endif
