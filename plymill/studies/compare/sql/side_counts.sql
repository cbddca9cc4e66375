-- Needs: sides
SELECT
    coalesce(sum(games), 0)::BIGINT AS player_games,
    count(*) AS players,
    count(*) FILTER (is_sampled) AS sampled_players,
    coalesce(max(games), 0) AS busiest_games,
--% if held_out_percent
    (
        SELECT max(held_out) / (SELECT count(*) FROM sides WHERE is_unseen)
        FROM (
            SELECT count(*) AS held_out
            FROM sides JOIN (SELECT game_id FROM sides WHERE is_unseen) USING (game_id)
            GROUP BY player_key
        )
    ) AS busiest_held_out_share,
--% endif
FROM (SELECT count(*) AS games, bool_or(is_sampled) AS is_sampled FROM sides GROUP BY player_key);
