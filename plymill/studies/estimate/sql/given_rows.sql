-- Needs: query_rows
-- The rows of --of. The views show one analysis, but a file may hold rows of several.
CREATE OR REPLACE TEMP VIEW given_rows AS
SELECT * REPLACE (trim(game_id::VARCHAR) AS game_id, lower(trim(color::VARCHAR)) AS color)
FROM query_rows
WHERE true
--% for column in analysis_columns
    AND coalesce({{ column }}::VARCHAR = {{ analysis | quoted }}, true)
--% endfor
;
