-- Both sides of every game. Each pool, speed and variant has its own scale of ratings, whose bands
-- are {{ band_width }} points wide. Embedded evals change with the site's engine, so then each year has its own too.
CREATE OR REPLACE TEMP MACRO placed_sides(games_table) AS TABLE
SELECT
    *,
    {{ pool }} AS pool,
    concat_ws(' ', pool, speed, variant{{ ", year" if by_year }}) AS rating_scale,
    unnest(['white', 'black']) AS color,
    unnest([white_id, black_id]) AS player_id,
    unnest([
        CASE WHEN black_elo IS NOT NULL THEN white_elo // {{ band_width }} END,
        CASE WHEN white_elo IS NOT NULL THEN black_elo // {{ band_width }} END
    ]) AS band
FROM query_table(games_table);
