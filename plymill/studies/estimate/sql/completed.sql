-- Needs: cheap
-- A view of the deep search, with the cheap search's rows for the other games.
CREATE OR REPLACE TEMP VIEW completed_{{ name }} AS
--% if has_games
FROM {{ view }}
UNION ALL BY NAME
FROM cheap_{{ name }} ANTI JOIN (SELECT game_id FROM main.games) USING (game_id);
--% else
-- Its rows are about many games, so all of them are the cheap search's.
(FROM {{ view }} LIMIT 0) UNION ALL BY NAME FROM cheap_{{ name }};
--% endif
