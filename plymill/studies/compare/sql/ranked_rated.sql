-- Needs: {{ rated }}
--% from "studies/compare/sql/ranks.sql" import with_ranks with context
-- Ranks within each speed. All of a player's rows are in one fold of the cross-validation.
CREATE OR REPLACE TEMP VIEW ranked_rated AS
SELECT *, player_key % {{ folds }} AS fold
FROM (
{{ with_ranks(rated, columns, "speed") }});
