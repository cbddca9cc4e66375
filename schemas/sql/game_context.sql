-- What the rows of any table take from their game. A function of pipeline/query/game_lookup.py costs
-- nothing unless its column is read. The shell has no such function, so it uses a join.
--% set shared = ["year", "tournament", "round_number", "rating_pool"]

--% if not for_shell
CREATE MACRO stored.with_events(rows_table) AS TABLE
SELECT
    *,
    CASE month WHEN 'unknown' THEN _game_year(_file, hash(game_id)) ELSE month[:4]::INTEGER END AS year,
--% for name in shared[1:]
    _game_{{ name }}(_file, hash(game_id)) AS {{ name }},
--% endfor
FROM query_table(rows_table);

CREATE MACRO stored.with_context(rows_table) AS TABLE
SELECT
    * EXCLUDE (_file),
    _game_utc_time(_file, hash(game_id)) AS game_utc_time,
    _game_ratings(_file, hash(game_id))[CASE color WHEN 'white' THEN 2 ELSE 1 END] AS opponent_elo
FROM stored.with_events(rows_table);
--% else
CREATE MACRO stored.with_events(games_table) AS TABLE FROM _with_events(games_table);

-- The GROUP BY shows DuckDB that the join repeats no row, so an aggregate can skip it.
CREATE MACRO stored.with_context(rows_table) AS TABLE
SELECT
    * EXCLUDE (_file, _white_elo, _black_elo),
    CASE color WHEN 'white' THEN _black_elo ELSE _white_elo END AS opponent_elo
FROM query_table(rows_table)
LEFT JOIN (
    SELECT
        analysis,
        game_id,
--% for name in shared
        any_value({{ name }}) AS {{ name }},
--% endfor
        any_value(utc_time) AS game_utc_time,
        any_value(white_elo) AS _white_elo,
        any_value(black_elo) AS _black_elo
    FROM _with_events('stored.games')
    GROUP BY analysis, game_id
) USING (analysis, game_id);
--% endif
