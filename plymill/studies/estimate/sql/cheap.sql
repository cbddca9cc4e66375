-- The rows of `cheap_rows` for one view, copied to the deep search's connection.
CREATE OR REPLACE TEMP TABLE cheap_{{ name }} AS FROM streamed_rows;
