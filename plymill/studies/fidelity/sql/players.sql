CREATE OR REPLACE TEMP VIEW shared_players AS
SELECT game_id, unnest(['white', 'black']) AS color, unnest([white_elo, black_elo]) AS rating, speed
FROM shared;

SELECT rating, speed, count(*) AS players FROM shared_players GROUP BY ALL ORDER BY ALL;
