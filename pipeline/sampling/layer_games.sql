-- The games that get a layer. A sample takes the lowest hashes, so it lies within any larger one.
-- The hash is not that of a dump's sample, whose games all have low ones.
CREATE OR REPLACE TABLE chosen_games AS
SELECT month, date, game_id
FROM (
    SELECT month, date, game_id, md5_number_lower('layer {{ selection.seed }} ' || game_id) AS _draw
    FROM games
    WHERE {{ condition }}
--% if selection.sample
        AND _draw <= {{ selection.sample }} * 2.0 ** 64
--% endif
--% if selection.sample_games
    ORDER BY _draw LIMIT {{ selection.sample_games }}
--% endif
)
ORDER BY month, date;
