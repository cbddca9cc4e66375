-- The sample with its weights, in the order of grading. Populations count a game once for each
-- copy in the dumps, so the sample's size does too.
WITH weighted AS (
    SELECT
        pool.* EXCLUDE (white_sampled, black_sampled),
        chosen.white_sampled,
        chosen.black_sampled,
--% if selection.games_per_player or selection.sample_players
        1 / (
            {{ one_player }} * (white_share + black_share) - {{ two_players }} * white_share * black_share
        ) AS weight,
--% elif selection.has_fixed_size
        population / count(*) OVER (PARTITION BY stratum) AS weight,
--% endif
--% if not selection.random_order
        row_number() OVER (ORDER BY number) - 1 AS rank
--% elif selection.is_stratified
        -- The high bits chose the game, and are lowest in the largest strata.
        game_hash % 4294967296 AS rank
--% else
        game_hash // 2 AS rank
--% endif
    FROM pool
    JOIN chosen USING (number)
--% if selection.games_per_player or selection.sample_players
    JOIN (
        -- The chance that a player, once sampled, brings this game into the sample.
        WITH shares AS (
            SELECT player, least({{ selection.games_per_player or "games" }} * copies / games, 1) AS share
            FROM players, (SELECT count(*) / count(DISTINCT game_id) AS copies FROM pool)
        )
        SELECT number, coalesce(w.share, 0) AS white_share, coalesce(b.share, 0) AS black_share
        FROM pool
        LEFT JOIN shares AS w ON w.player = white_hash
        LEFT JOIN shares AS b ON b.player = black_hash AND black_hash <> white_hash
    ) USING (number)
--% else
    JOIN strata USING (stratum)
--% endif
)
SELECT * EXCLUDE (number, stratum, game_hash) REPLACE (rank::BIGINT AS rank)
FROM weighted
WHERE weighted.rank >= {{ start }}
ORDER BY rank, number;
