-- Needs: own_sides
-- The bands of rating from which peers are sampled, and how many. More than that would add little
-- to the precision, which the player's own games limit.
CREATE OR REPLACE TEMP TABLE wanted_bands AS
SELECT
    rating_scale, band + step AS band,
    least(greatest({{ sample.per_game }} * count(*) FILTER (step = 0), {{ sample.fewest }}), {{ sample.most }}) AS size
FROM own_sides, generate_series(-{{ reach }}, {{ reach }}) AS steps (step)
WHERE band IS NOT NULL
GROUP BY ALL;
