-- The games that the deep search's runs chose, each with one over its chance in them.
SELECT
    game_id,
    min(own_weight) AS own_weight,
    bool_or(coalesce(white_sampled, true)) AS white_sampled,
    bool_or(coalesce(black_sampled, true)) AS black_sampled
FROM stored.weighted_run_games
GROUP BY game_id;
