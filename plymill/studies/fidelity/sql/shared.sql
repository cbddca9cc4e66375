-- The games that all the compared analyses hold with the same moves, numbered into batches.
CREATE OR REPLACE TEMP TABLE shared AS
SELECT
    game_id,
    (row_number() OVER (ORDER BY game_id) - 1) // $batch_games AS batch,
    min(white_elo) AS white_elo,
    min(black_elo) AS black_elo,
    min(rating_pool) AS rating_pool,
    min(speed) AS speed
FROM filtered_games
WHERE analysis IN $analyses
    AND (len($runs::VARCHAR[]) = 0 OR game_id IN (SELECT game_id FROM run_games WHERE run IN $runs::VARCHAR[]))
GROUP BY game_id, moves_hash
HAVING count(*) = len($analyses);
