-- The query of --of. A view that it names may stand for other rows here.
CREATE OR REPLACE TEMP VIEW query_rows AS
--% for name, rows in replaced_views.items()
{{ "WITH" if loop.first else "," }} {{ name }} AS NOT MATERIALIZED (FROM {{ rows }})
--% endfor
FROM (
{{ query }}
);
