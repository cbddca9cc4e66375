-- Needs: selected
-- How many of the selected games a layer covers.
SELECT count(*) AS games, count(layer) AS covered
FROM selected
LEFT JOIN (SELECT game_id, layer FROM stored.layer_games WHERE layer = {{ layer | quoted }}) USING (game_id);
