-- Needs: value_rows, keyed_games
-- The clusters of a study that is not clustered by player, or enough to tell that they are many.
--% if cluster_sql
SELECT DISTINCT coalesce(cluster, game_id) AS name FROM value_rows SEMI JOIN keyed_games USING (game_id)
--% else
SELECT game_id AS name FROM keyed_games
--% endif
LIMIT {{ groups + 1 }};
