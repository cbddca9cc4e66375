-- Needs: {{ summed_rows }}
--% from "statistics/sql/slots.sql" import by_slot with context
-- The one pass over all rows.
CREATE OR REPLACE TEMP TABLE slot_sums AS
WITH terms AS (
    SELECT
        *,
        if(is_white, white_group, black_group) AS player_group,
        if(is_white <> are_subjects, black_group, white_group) AS opponent_group
    FROM {{ summed_rows }}
)
--% call by_slot("terms", levels + ["stratum", "has_value"])
{% include "studies/estimate/sql/summed_terms.sql" %}
--% endcall
