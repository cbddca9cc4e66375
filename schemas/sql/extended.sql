-- The views that the user's method files, metrics and table of openings extend.

CREATE VIEW games WITH (defer_binding) AS
WITH _games AS NOT MATERIALIZED (SELECT *, _termination_kind(termination) AS termination_kind FROM stored.games),
_placed AS NOT MATERIALIZED (FROM stored.with_events('_games'))
SELECT
    g.* EXCLUDE (_file)
--% if has_openings
    REPLACE (coalesce(g.eco, named.eco) AS eco, coalesce(g.opening, named.opening) AS opening)
--% endif
FROM stored.games_with_ids('_placed') AS g
--% if has_openings
LEFT JOIN stored.opening_names AS named USING (analysis, game_id)
--% endif
;

CREATE VIEW player_games WITH (defer_binding) AS
WITH _placed AS NOT MATERIALIZED (FROM stored.with_context('stored.weighted_player_games')),
_named AS NOT MATERIALIZED (FROM stored.sides_with_ids('_placed'))
SELECT
    built_in.* EXCLUDE (opponent_elo)
--% if has_openings
    REPLACE (
        coalesce(game_opening, named.opening) AS game_opening,
        coalesce(game_eco, named.eco) AS game_eco
    )
--% endif
--% for m in methods
    , by_{{ m.name }}.acpl AS acpl_{{ m.name }}
--% if m.fit
    , fit_{{ m.name }}.{{ m.measure }} AS {{ m.score_column }}
--% elif m.score_column
    , by_{{ m.name }}.{{ m.measure }} AS {{ m.score_column }}
--% endif
--% endfor
FROM {{ "stored.with_metrics('_named')" if metrics else "_named" }} AS built_in
--% if has_openings
LEFT JOIN stored.opening_names AS named USING (analysis, game_id)
--% endif
--% for m in methods
LEFT JOIN stored.method_scores('{{ m.name }}') AS by_{{ m.name }} USING (analysis, game_id, color)
--% if m.fit
LEFT JOIN stored.{{ m.measure }}s('{{ m.name }}') AS fit_{{ m.name }} USING (analysis, game_id, color)
--% endif
--% endfor
;

CREATE VIEW players WITH (defer_binding) AS
SELECT
    analysis,
    _fullest(player) AS player,
    count(*) AS games,
    avg(rating) AS rating,
    avg(score) AS score,
    avg(acpl) AS acpl,
    avg(mean_win_loss) AS mean_win_loss,
    avg(accuracy_lichess) AS accuracy_lichess,
    avg(accuracy_gchess) AS accuracy_gchess,
    avg(accuracy_chessblood) AS accuracy_chessblood,
    avg(accuracy_pawnbook) AS accuracy_pawnbook,
    _pooled(loss_index, total_weight) AS loss_index,
    avg(skill) AS skill,
    stored.whole_id(stored.short_id(sides.player_id, sides.player)) AS player_id,
--% for m in methods if m.fit
    avg({{ m.score_column }}) AS {{ m.score_column }},
--% endfor
--% for metric in metrics if metric.name not in players_columns
    avg(sides."{{ metric.name }}") AS "{{ metric.name }}",
--% endfor
FROM {{ "main.player_games" if metrics or methods | selectattr("fit") | list else "stored.sides_with_ids('stored.player_games', is_needed := true)" }} AS sides
GROUP BY analysis, stored.short_id(sides.player_id, sides.player)
-- Without the count, DuckDB would test every row, and so make each id twice.
HAVING stored.short_id(sides.player_id, sides.player) IS NOT NULL OR count(*) = 0;
