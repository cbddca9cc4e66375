-- The games of one part that the runs list, each with the first filter that it fails.
SELECT
    part_games.* EXCLUDE (analysis, start_eval_cp, start_eval_mate) REPLACE (
        -- Flags about a dump's own evals do not apply to a new search.
        [flag FOR flag IN flags IF flag NOT IN {{ eval_faults | quoted_list }}] AS flags
    ),
    weight AS source_weight,
    {{ "white_sampled" if by_player else "NULL::BOOLEAN" }} AS white_sampled,
    {{ "black_sampled" if by_player else "NULL::BOOLEAN" }} AS black_sampled,
    CASE WHEN false THEN NULL
--% for outcome, condition in conditions.items()
        WHEN ({{ condition }}) IS NOT TRUE THEN {{ outcome }}
--% endfor
        ELSE {{ selected }}
    END AS outcome
FROM {{ "stored.games_with_ids('part_games')" if needs_ids else "part_games" }} AS part_games
JOIN (
    SELECT * EXCLUDE (month, date) FROM members
--% if file
    WHERE month = {{ file.month | quoted }}
--% endif
--% if file and file.dates
        AND (date IS NULL OR date BETWEEN '{{ file.dates[0] }}' AND '{{ file.dates[1] }}')
--% endif
) USING (game_id)
ORDER BY game_id;
