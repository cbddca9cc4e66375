-- Some rows' moves, in the file's order. One that is too long is cut, and is refused later.
SELECT encode(if(strlen(moves) > {{ limit }}, left(moves, {{ limit }}), moves))
FROM (
    SELECT #{{ column }}::VARCHAR AS moves
    FROM read_parquet({{ path | quoted }}, file_row_number = true, hive_partitioning = false)
    WHERE file_row_number BETWEEN {{ rows[0] }} AND {{ rows[-1] }}
--% if not is_span
        AND file_row_number IN ({{ rows | join(", ") }})
--% endif
);
