-- One sentence for each way in which the tables fail to account for their games.
SELECT format('Game {} is in {} {} times.', game_id, analysis, count(*))
FROM games
GROUP BY analysis, game_id
HAVING count(*) > 1

UNION ALL

SELECT format('Run {} lists game {} {} times.', run, game_id, count(*))
FROM run_games
GROUP BY run, game_id
HAVING count(*) > 1

UNION ALL

-- A run that `verify --drop-damaged` has rewound is not complete, and may list dropped games.
SELECT format(
    'Run {} lists {} games that the lake does not have. Run its `grade` command with --rescan.',
    run, count(*)
)
FROM run_games
SEMI JOIN (SELECT run FROM runs WHERE state = 'complete') USING (run)
ANTI JOIN games USING (analysis, game_id)
GROUP BY run

UNION ALL

-- Fewer than `graded + already_in_lake` is not a fault: a dump may hold a game twice.
SELECT format(
    'Run {} lists {} games, but counted {} graded and {} already in the lake.',
    run, coalesce(listed, 0), graded, already_in_lake
)
FROM runs
LEFT JOIN (SELECT run, count(*) AS listed FROM run_games GROUP BY run) USING (run)
WHERE state = 'complete' AND coalesce(listed, 0) + deleted + not_exported < graded - replaced

LIMIT 100;
