-- Needs: single_rows
-- The same, with the rows that share their keys and groups already added up.
CREATE OR REPLACE TEMP VIEW merged_rows AS
SELECT
    {{ levels | join(", ") }}, stratum, has_value, is_white, white_group, black_group, are_subjects,
{% include "studies/estimate/sql/summed_terms.sql" %}
FROM single_rows
GROUP BY ALL;
