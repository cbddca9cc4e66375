-- The games that an analysis has more than once.
SELECT analysis, list(game_id)
FROM (SELECT analysis, game_id FROM games GROUP BY ALL HAVING count(*) > 1)
GROUP BY analysis;
