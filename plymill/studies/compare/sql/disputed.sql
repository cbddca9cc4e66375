-- Needs: gaps
WITH widest AS (
    SELECT unnest([
--% for m in metrics[1:]
        max({
            distance: abs("gap({{ m.column }})"), game_id: game_id, is_white: is_white,
            number: {{ loop.index }}, metric: '{{ m.name }}', value: {{ m.column }} / {{ m.scale }},
            acpl: acpl, gap: "gap({{ m.column }})", decided_share: decided_share
        }, {{ count }}) FILTER ({{ m.column }} IS NOT NULL),
--% endfor
    ].flatten(), recursive := true)
    FROM gaps
)
SELECT
    metric, game_id, url,
    if(is_white, 'white', 'black') AS color,
    if(is_white, white, black) AS player,
    ply_count, decided_share, acpl, value, gap
FROM widest
JOIN games USING (game_id)
ORDER BY number, distance DESC, game_id, color;
