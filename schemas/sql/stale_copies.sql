-- One sentence for each run of `--from-run` whose source has since got more of a game's play.
SELECT format(
    'Run {} has {} games of which {} now has a fuller copy. Repeat its `grade` command.',
    run, count(*), source.analysis
)
FROM (
    VALUES
--% for run, analysis in sources.items()
        ({{ run | quoted }}, {{ analysis | quoted }}),
--% endfor
) AS sources (run, source_analysis)
JOIN run_games USING (run)
JOIN games AS own USING (analysis, game_id)
JOIN games AS source ON source.analysis = source_analysis AND source.game_id = own.game_id
WHERE (own.ply_count, own.result IS NOT NULL) < (source.ply_count, source.result IS NOT NULL)
GROUP BY run, source.analysis;
