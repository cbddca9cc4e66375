-- Each game of the connection's runs once. Samples with one seed nest, so a game's chance of being
-- in any of them is its largest chance.
CREATE OR REPLACE TEMP TABLE members AS
SELECT
    game_id,
    min(month) AS month,
    min(date) AS date,
    min(weight) AS weight,
    -- In a sample by player, the lake has only a few of an opponent's games.
    bool_or(coalesce(white_sampled, true)) AS white_sampled,
    bool_or(coalesce(black_sampled, true)) AS black_sampled
FROM run_games
GROUP BY game_id
ORDER BY month, date;
