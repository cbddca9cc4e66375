-- Needs: side_scores
-- A row for each player of each game, with the columns of `side_scores`. `scored` has a bit for each
-- metric that is sometimes NULL, and the bit is set where that metric has a value.
CREATE OR REPLACE TEMP VIEW sides AS
SELECT
    *
--% for m in metrics if m.scale != 1
    {{ "REPLACE (" if loop.first }}{{ m.column }} * {{ m.scale }} AS {{ m.column }}{{ ")" if loop.last else "," }}
--% endfor
    , 0{% for m in metrics if m.bit %} + if(side_scores.{{ m.column }} IS NULL, 0, {{ m.bit }}){% endfor %} AS scored
FROM side_scores;
