-- The moves that a fit of skill learns from, counted for each combination of bands.
SELECT
--% for name in bands
    _{{ name }}_band AS {{ name }}_band,
--% endfor
    fsum(weight) AS weight
FROM _with_bands('stored.steps')
JOIN (SELECT game_id, color, weight FROM fit_sides WHERE NOT is_held_out) USING (game_id, color)
WHERE _lichess_cp_loss IS NOT NULL AND legal_moves > 1
GROUP BY ALL
ORDER BY ALL;
