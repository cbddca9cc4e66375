-- The rows of `pool` that are in the sample so far. Copies of a game go together.
CREATE OR REPLACE TABLE chosen AS
--% if selection.games_per_player or selection.sample_players
WITH sides AS (
    SELECT number, game_id, true AS is_white, white_hash AS player FROM pool WHERE white_sampled
    UNION ALL
    SELECT number, game_id, false, black_hash FROM pool WHERE black_sampled
)
SELECT
    number,
    bool_or(is_white) AS white_sampled,
    bool_or(NOT is_white) AS black_sampled,
    max(player) AS hash,
    max(player_rank) AS rank
FROM (
    SELECT
        *,
        dense_rank() OVER (ORDER BY player) AS player_rank,
        -- Each player has an order of their own, so that two opponents choose independently.
        dense_rank() OVER (PARTITION BY player ORDER BY md5(player || game_id)) AS game_rank
    FROM sides
)
WHERE player_rank <= {{ selection.sample_players or "player_rank" }}
    AND game_rank <= {{ selection.games_per_player or "game_rank" }}
GROUP BY number;
--% else
SELECT
    number, white_sampled, black_sampled,
    game_hash AS hash,
    dense_rank() OVER (PARTITION BY stratum ORDER BY game_hash // 2) AS rank
FROM pool
QUALIFY rank <= {{ size }};
--% endif

CREATE OR REPLACE TABLE pool AS FROM pool SEMI JOIN chosen USING (number);

-- Where the sample is full, no game with a higher hash can enter it.
SELECT stratum, max(hash)
FROM chosen JOIN pool USING (number)
WHERE rank = {{ size or "NULL" }}
GROUP BY stratum;
