-- Each game of the connection's runs once, with its weight.
CREATE OR REPLACE TEMP TABLE members AS
SELECT * EXCLUDE (analysis, own_weight) FROM stored.members ORDER BY month, date;
