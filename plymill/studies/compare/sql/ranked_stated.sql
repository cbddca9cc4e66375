-- Needs: stated
--% from "studies/compare/sql/ranks.sql" import with_ranks with context
CREATE OR REPLACE TEMP VIEW ranked_stated AS
{{ with_ranks("stated", columns, "site") }};
