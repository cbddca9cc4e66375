-- Needs: own_sides
-- The bands of rating from which peers are drawn.
CREATE OR REPLACE TEMP TABLE wanted_bands AS
SELECT DISTINCT rating_scale, band + step AS band, variant
FROM own_sides, generate_series(-{{ reach }}, {{ reach }}) AS steps (step)
WHERE band IS NOT NULL;
