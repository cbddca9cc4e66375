-- Each phase scored as a game of its own, where every metric scores it.
--% set names = metrics | map(attribute="method") | unique | list
--% for name in names
CREATE TEMP TABLE phases_{{ name }} AS
SELECT game_id, color, lichess_phase, acpl, accuracy, loss_index
FROM _scores('sample_steps', '{{ name }}', true);
--% endfor

CREATE TEMP TABLE phase_seats AS
FROM (
    SELECT
        list_position({{ phases | quoted_list }}, lichess_phase) - 1 AS phase,
        if(color = 'white', white_group, black_group) AS own,
        if(color = 'white', black_group, white_group) AS rival,
--% for m in metrics
        phases_{{ m.method }}.{{ m.measure }} AS {{ m.column }},
--% endfor
    FROM phases_{{ names[0] }}
--% for name in names[1:]
    JOIN phases_{{ name }} USING (game_id, color, lichess_phase)
--% endfor
    JOIN ply_games USING (game_id)
)
WHERE COLUMNS(*) IS NOT NULL;
