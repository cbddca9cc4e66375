-- Needs: selected
-- The mean ACPL of the selected games, which tells their level of play.
SELECT exact_mean(acpl, weight) AS acpl
FROM (SELECT game_id, acpl FROM player_games WHERE acpl IS NOT NULL)
JOIN (SELECT game_id, weight FROM selected) USING (game_id);
