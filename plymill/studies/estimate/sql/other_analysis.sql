-- Needs: query_rows, given_rows
-- Whether the query has rows, and all are of other analyses.
SELECT EXISTS (FROM query_rows) AND NOT EXISTS (FROM given_rows) AS is_all, {{ analysis | quoted }} AS analysis;
