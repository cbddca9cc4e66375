-- Needs: sides, side_moves, side_phases, side_skills
-- Each measure's sum and number of rows, for each side and phase. So the moves are read only once.
CREATE OR REPLACE TEMP TABLE side_sums AS
--% for rows, its_measures in measures | groupby("rows")
FROM (
    SELECT
        side,
        {{ "" if rows in ("side_moves", "side_phases") else "NULL AS " }}lichess_phase,
        unnest({{ its_measures | map(attribute="key") | list | quoted_list }}) AS measure,
        unnest([{% for measure in its_measures %}exact_sum({{ measure.name }}), {% endfor %}]) AS value,
        unnest([{% for measure in its_measures %}count({{ measure.name }}), {% endfor %}]) AS size
    FROM {{ rows }}
    GROUP BY 1, 2
)
WHERE size > 0
{{ "UNION ALL" if not loop.last }}
--% endfor
