-- The player-games that every metric scores, so that all comparisons are paired.
CREATE TEMP TABLE sides AS
SELECT
    game_id,
    color = 'white' AS is_white,
    player_key(p.player, game_id, is_white) AS player_key,
    group_of(player_key, opponent_key) AS own,
    group_of(opponent_key, player_key) AS rival,
    speed_number(p.speed) AS speed,
    month, rating, score, ply_count, decided_share,
--% if player_runs
    -- In a sample by player, the lake has only a few of an opponent's games.
    if(is_white, white_sampled, black_sampled) AS is_sampled,
--% else
    true AS is_sampled,
--% endif
--% for m in metrics if m.weight
    {{ "p" if m.method == "mq" else "by_" ~ m.method }}.total_weight AS {{ m.weight }},
--% endfor
    {{ metrics | join(", ", "column") }}
FROM (
    SELECT *, player_key(opponent, game_id, color <> 'white') AS opponent_key FROM player_games
) AS p
--% for m in metrics if m.weight and m.method != "mq"
JOIN (SELECT game_id, color, total_weight FROM method_scores('{{ m.method }}')) AS by_{{ m.method }}
    USING (game_id, color)
--% endfor
--% if is_filtered
SEMI JOIN selected USING (game_id)
--% endif
--% if player_runs
LEFT JOIN (
    SELECT
        game_id,
        bool_or(white_sampled OR run NOT IN {{ player_runs | quoted_list }}) AS white_sampled,
        bool_or(black_sampled OR run NOT IN {{ player_runs | quoted_list }}) AS black_sampled
    FROM run_games
    GROUP BY game_id
) USING (game_id)
--% endif
WHERE {{ metrics | join(" IS NOT NULL AND ", "column") }} IS NOT NULL;

SELECT
    coalesce(sum(games), 0)::BIGINT AS player_games,
    count(*) AS players,
    count(*) FILTER (is_sampled) AS sampled_players,
    coalesce(max(games), 0) AS busiest_games
FROM (SELECT count(*) AS games, bool_or(is_sampled) AS is_sampled FROM sides GROUP BY player_key);
