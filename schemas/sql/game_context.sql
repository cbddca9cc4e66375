-- What the rows of any table take from their game. A function of pipeline/query/game_lookup.py costs
-- nothing unless its column is read. The shell has no such function, so it uses a join.

--% if not for_shell
--% macro events(known_pool)
SELECT
    *,
    coalesce(try_cast(left(month, 4) AS INTEGER), _game_year(_file, hash(game_id))) AS year,
    _game_tournament(_file, hash(game_id)) AS tournament,
    _game_round_number(_file, hash(game_id)) AS round_number,
    coalesce({{ known_pool }}, _game_rating_pool(_file, hash(game_id))) AS rating_pool
FROM query_table(rows_table)
--% endmacro

-- Every comparison counts its games' pools, so the usual one needs no call.
CREATE MACRO stored.with_events(rows_table) AS TABLE
{{ events("_lichess_pool(url, variant)") }};

CREATE MACRO stored.with_context(rows_table) AS TABLE
SELECT
    * EXCLUDE (_file),
    _game_utc_time(_file, hash(game_id)) AS game_utc_time,
    _game_ratings(_file, hash(game_id))[CASE color WHEN 'white' THEN 2 ELSE 1 END] AS opponent_elo
FROM ({{ events("NULL") }});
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
--% for name in ("year", "tournament", "round_number", "rating_pool")
        any_value({{ name }}) AS {{ name }},
--% endfor
        any_value(utc_time) AS game_utc_time,
        any_value(white_elo) AS _white_elo,
        any_value(black_elo) AS _black_elo
    FROM _with_events('stored.games')
    GROUP BY analysis, game_id
) USING (analysis, game_id);
--% endif
