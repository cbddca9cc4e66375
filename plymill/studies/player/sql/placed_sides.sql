-- Each site and speed has its own ratings, and a band of them is {{ band_width }} points wide.
CREATE OR REPLACE TEMP VIEW placed_sides AS
SELECT *, {{ pool }} || ' ' || coalesce(speed, 'unknown') AS rating_scale, rating // {{ band_width }} AS band
FROM player_games;
