-- Needs: sides
--% from "studies/compare/sql/ranks.sql" import with_ranks with context
CREATE OR REPLACE TEMP TABLE ranked_sides AS
{{ with_ranks("sides", metrics | map(attribute="column") | list) }};
