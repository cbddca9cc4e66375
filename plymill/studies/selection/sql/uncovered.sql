-- Needs: selected
-- The selected games that none of the deep search's runs could have chosen.
SELECT count(*) AS games
FROM selected
ANTI JOIN (
    SELECT game_id
    FROM (SELECT run, game_id FROM run_games) JOIN games USING (game_id)
    WHERE false
--% for frame in frames
        OR (
            (run IN {{ frame.runs | quoted_list }}::VARCHAR[] OR dump_id IN {{ frame.dumps | quoted_list }}::VARCHAR[])
            AND {{ frame.condition }}
        )
--% endfor
) USING (game_id);
