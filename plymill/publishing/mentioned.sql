-- The chosen games' dumps, and those of some players and terminations that occur in these games.
SELECT 'dump' AS kind, dump_id AS value FROM selected GROUP BY dump_id
--% if players
UNION ALL
SELECT 'player', name
FROM (
    SELECT name, unnest(_players_called([name])) AS player_id
    FROM unnest({{ players | quoted_list }}) AS asked (name)
)
WHERE player_id IN (SELECT unnest([white_id, black_id]) FROM selected)
--% endif
--% if terminations
UNION ALL
SELECT 'termination', text
FROM unnest({{ terminations | quoted_list }}) AS asked (text)
WHERE lower(trim(text)) IN (SELECT termination FROM selected)
--% endif
;
