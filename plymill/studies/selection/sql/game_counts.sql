-- Needs: selected, group_of
SELECT
    (SELECT count(*) FROM {{ "members" if has_members else "games" }}) AS graded_games,
    count(*) AS games,
    count(*) FILTER ('BOT' IN (upper(white_title), upper(black_title))) AS bot_games,
    count(*) FILTER (len([f FOR f IN flags IF starts_with(f, 'lichess_')]) > 0) AS faulty_games,
    getvariable('subject') IS NOT NULL AS has_subject
FROM selected;
