-- Each pool and speed has its own ratings, and a band of them is {{ band_width }} points wide. Embedded evals
-- change with the site's engine, so with those each year is a scale of its own too.
CREATE OR REPLACE TEMP VIEW placed_sides AS
SELECT
    *,
    {{ pool }} AS pool,
    CASE month WHEN 'unknown' THEN year ELSE month[:4]::INTEGER END AS known_year, -- `year` reads the tags
    concat_ws(' ', coalesce(speed, 'unknown'){{ ", known_year" if by_year }}) AS speed_and_era,
    CASE WHEN opponent_rating IS NOT NULL THEN rating // {{ band_width }} END AS band
FROM player_games;
