-- Needs: selected, group_of
-- The player-games that every method scores, so that all comparisons are paired. A metric of
-- --metric may be NULL, and has a name here that no other column has.
CREATE OR REPLACE TEMP TABLE side_scores AS
SELECT
    game_id,
    color = 'white' AS is_white,
    player_key(p.player_id, game_id, is_white) AS player_key,
    group_of(player_key, opponent_key) AS player_group,
    group_of(opponent_key, player_key) AS opponent_group,
    is_described(p.player_id) AS is_described,
    speed_number(p.speed) AS speed,
--% if in_pool
    -- Ratings of other pools are on other scales, so they count as unknown.
    {{ in_pool }} AS is_in_pool,
    CASE WHEN is_in_pool THEN rating END AS rating,
--% else
    rating,
--% endif
    month, score, ply_count, decided_share, site_accuracy::FLOAT AS site_accuracy,
--% if held_out_percent
    (
--% for column in held_out_by
        {{ "AND " if not loop.first }}_is_held_out(p.{{ column }}, {{ held_out_percent }})
--% endfor
    ) IS NOT FALSE AS is_unseen,
--% else
    true AS is_unseen,
--% endif
--% if has_members
    if(is_white, white_sampled, black_sampled) AS is_sampled,
    weight,
--% else
    true AS is_sampled,
    1::TINYINT AS weight,
--% endif
--% for m in metrics if m.weight
    {{ "p" if m.method == "mq" else "by_" ~ m.method }}.total_weight AS {{ m.weight }},
--% endfor
    {{ metrics | join(", ", "column") }}
FROM (
    SELECT
        *
--% for m in metrics if m.own and m.own.expression
        {{ "EXCLUDE (" if loop.first }}"{{ m.name }}"{{ ")" if loop.last else "," }}
--% endfor
--% for m in metrics if m.own
        , player_games."{{ m.name }}"::DOUBLE AS {{ m.column }}
--% endfor
        , player_key(opponent_id, game_id, color <> 'white') AS opponent_key
    FROM player_games
) AS p
--% for m in metrics if m.weight and m.method != "mq"
JOIN (SELECT game_id, color, total_weight FROM method_scores('{{ m.method }}')) AS by_{{ m.method }}
    USING (game_id, color)
--% endfor
--% if has_members
JOIN (SELECT game_id, weight, white_sampled, black_sampled FROM selected) USING (game_id)
--% elif is_filtered
SEMI JOIN selected USING (game_id)
--% endif
WHERE {{ metrics | rejectattr("own") | join(" IS NOT NULL AND ", "column") }} IS NOT NULL;
