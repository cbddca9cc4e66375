-- The chosen games of one file. Its month and dates spare most of the scan.
SELECT game_id, sample_weight
FROM chosen
SEMI JOIN file_games USING (game_id)
WHERE month = {{ file.month | quoted }}
--% if file.dates
    AND (date IS NULL OR date BETWEEN '{{ file.dates[0] }}' AND '{{ file.dates[1] }}')
--% endif
ORDER BY game_id;
