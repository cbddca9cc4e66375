CREATE TEMP MACRO is_the_player(name) AS _name_key(name) IS NOT DISTINCT FROM _name_key({{ name | quoted }});

-- Each site and speed has its own ratings, and a band of them is {{ band_width }} points wide.
CREATE TEMP VIEW placed_sides AS
SELECT *, {{ pool }} || ' ' || coalesce(speed, 'unknown') AS rating_scale, rating // {{ band_width }} AS band
FROM player_games;

CREATE TEMP TABLE own_sides AS
SELECT game_id, color, player, rating_scale, band, variant
FROM (FROM placed_sides WHERE is_the_player(player))
JOIN (SELECT game_id, variant FROM selected) USING (game_id);

SELECT count(*) AS games, mode(player ORDER BY player) AS name FROM own_sides;
