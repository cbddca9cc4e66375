-- The names of plymill's own views. Any other view is the user's.
CREATE TABLE stored.own_views (name VARCHAR);

-- It has one row, and fails instead if the statement that reads it would mix analyses.
CREATE VIEW stored.kept_apart WITH (defer_binding) AS
SELECT _require_apart(current_query(), coalesce(map(list(name), list(sql)), MAP {}))
FROM (
    SELECT lower(view_name) AS name, string_agg(sql, ' ') AS sql
    FROM duckdb_views()
    WHERE view_name NOT IN (FROM stored.own_views)
    GROUP BY name
);
