-- Needs: labelled_moves
--% from "statistics/sql/slots.sql" import by_slot with context
-- How many of the moves that {{ method.name }} counts have each label.
CREATE OR REPLACE TEMP TABLE error_sums AS
WITH terms AS (
    SELECT speed, {{ split.sql }} AS level, {{ stratum }} AS stratum, player_group, opponent_group, weight, label
    FROM labelled_moves
    WHERE method = {{ methods.index(method) }} AND level IS NOT NULL AND stratum IS NOT NULL
)
--% call by_slot("terms", ["speed", "level", "stratum"])
    count(*) AS rows,
    {{ size }} AS n,
--% for label in labels
    {{ "exact_sum" if weighted else "sum" }}(if(label = {{ loop.index }}, weight, 0))::DOUBLE AS {{ label }},
--% endfor
--% endcall
