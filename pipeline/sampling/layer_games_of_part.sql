-- The chosen games that a part can hold.
SELECT game_id
FROM chosen_games
WHERE month = {{ file.month | quoted }}
--% if file.dates
    AND (date IS NULL OR date BETWEEN '{{ file.dates[0] }}' AND '{{ file.dates[1] }}')
--% endif
    AND game_id IN (SELECT game_id FROM part_games);
