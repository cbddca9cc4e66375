-- Add `more_players`, which has a row for each side of a game, to each player's count of games.
CREATE OR REPLACE TABLE players AS
SELECT player, sum(games)::BIGINT AS games
FROM (FROM players UNION ALL SELECT player, 1 FROM more_players)
GROUP BY player;

CREATE OR REPLACE TABLE more_players (player UBIGINT);
