-- Needs: side_scores
-- How many values each metric of --metric has, and how large they are.
SELECT
    count(*) AS rows,
    count(DISTINCT [{% for m in metrics if m.own %}{{ m.column }} IS NULL, {% endfor %}]) AS patterns,
--% for m in metrics if m.own
    {
        count: count({{ m.column }}), least: min({{ m.column }}), most: max({{ m.column }}),
        deviation: stddev_pop({{ m.column }})
    } AS {{ m.column }},
--% endfor
FROM side_scores;
