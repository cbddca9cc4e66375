-- The lake's views and table macros that are among these words.
SELECT DISTINCT name, is_macro
FROM (
    SELECT view_name AS name, false AS is_macro, database_name, schema_name FROM duckdb_views()
    UNION ALL
    SELECT function_name, true, database_name, schema_name FROM duckdb_functions() WHERE function_type = 'table_macro'
)
WHERE database_name = current_database() AND schema_name = 'main' AND name IN {{ words | quoted_list }}
ORDER BY name;
