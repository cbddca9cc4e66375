-- The view over the top moves layer.

CREATE VIEW top_moves WITH (defer_binding) AS
SELECT
    analysis, month, game_id, ply, rank::INTEGER AS rank, san, uci, eval_cp, eval_mate, depth,
    rank IS NOT DISTINCT FROM move_rank AS is_played
FROM (
    SELECT
        analysis, month, game_id, ply, move_rank,
        generate_subscripts(ucis, 1) AS rank,
        unnest(sans) AS san,
        unnest(ucis) AS uci,
        unnest(eval_cps) AS eval_cp,
        unnest(eval_mates) AS eval_mate,
        unnest(depths) AS depth
    FROM stored.ranked_plies
    WHERE _needs_layer('top_moves')
);
