-- Aggregates that give [numerator, denominator], so that games can be resampled by adding them.
CREATE OR REPLACE TEMP MACRO _pair(numerator, denominator) AS [coalesce(numerator, 0), denominator]::DOUBLE[2];

CREATE OR REPLACE TEMP MACRO _mean_of(x) AS _pair(_total(x), count(x));

-- Recall is precision with the sides swapped.
CREATE OR REPLACE TEMP MACRO _precision(predicted, actual) AS
    _pair(count(*) FILTER (predicted AND actual), count(*) FILTER (predicted));

CREATE OR REPLACE TEMP MACRO _f1(predicted, actual) AS _pair(
    2 * count(*) FILTER (predicted AND actual), count(*) FILTER (predicted) + count(*) FILTER (actual)
);
