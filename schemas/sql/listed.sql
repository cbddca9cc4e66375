-- How many games each run lists.
SELECT run, count(*) FROM run_games GROUP BY run;
