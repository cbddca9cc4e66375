-- The views over a lake. Those in the schema `stored` read its files. Binding is deferred, so a
-- query opens, or computes, only the files that it needs.

-- The views over a layer have this condition, so that `plymill sql` can tell when a query reads one.
-- `moves` gives its own name, since it needs a layer only for some columns.
CREATE MACRO _needs_layer(kind) AS true;

CREATE VIEW plies WITH (defer_binding) AS
SELECT
    * EXCLUDE (_is_judged),
    _is(judgement, 'inaccuracy', _is_judged) AS is_inaccuracy,
    _is(judgement, 'mistake', _is_judged) AS is_mistake,
    _is(judgement, 'blunder', _is_judged) AS is_blunder
FROM (SELECT *, eval_cp IS NOT NULL OR eval_mate <> 0 AS _is_judged FROM stored.marked('stored.plies'));

CREATE VIEW run_games WITH (defer_binding) AS
SELECT * EXCLUDE (population, share, own_weight) FROM stored.weighted_run_games;

-- A newer reader tries rejected games again, and either grades them or refuses them anew. It may
-- find them at other offsets, so once every run has read a dump again, all earlier refusals go.
CREATE VIEW rejects WITH (defer_binding) AS
SELECT * EXCLUDE (_oldest_reader)
FROM stored.rejects
LEFT JOIN (
    SELECT analysis, dump_id, min(version) AS _oldest_reader FROM stored.dump_readers GROUP BY ALL
) USING (analysis, dump_id)
ANTI JOIN games USING (analysis, dump_id, byte_offset)
WHERE reader_version >= coalesce(_oldest_reader, 0)
QUALIFY row_number() OVER (
    PARTITION BY analysis, dump_id, byte_offset ORDER BY reader_version DESC, reason, detail
) = 1;

-- The win percent that a move lost by Lichess's curve, from its `cp_loss` and the eval before it.
CREATE MACRO _lichess_win_loss(clamped_before, cp_lost) AS
    _logistic(clamped_before, 'lichess') - _logistic(clamped_before - cp_lost, 'lichess');

CREATE MACRO _with_win_losses(steps_table) AS TABLE
SELECT
    *,
    _lichess_win_loss(_lichess_before, _lichess_cp_loss) AS _lichess_win_loss,
    _lichess_win_loss(opponent_cp_loss - _lichess_before, opponent_cp_loss) AS opponent_win_loss
FROM (SELECT *, clamped_cp(_cp_before, _mate_before) AS _lichess_before FROM query_table(steps_table));

CREATE VIEW stored.moves WITH (defer_binding) AS FROM _with_win_losses('stored.steps');

-- `moves` under any method.
CREATE MACRO method_moves(method) AS TABLE
WITH _layered AS NOT MATERIALIZED (FROM stored.with_layers('stored.moves')),
_skilled AS NOT MATERIALIZED (FROM _with_skill('_layered', method)),
_graded AS NOT MATERIALIZED (
    SELECT * REPLACE (if(stored.has_critical(method), _gchess_critical, is_critical) AS is_critical)
    FROM _reviewed('_skilled', method, NOT stored.has_critical(method))
    WHERE _move_measure(method) IS NOT NULL -- refuses an unknown name, whichever columns are read
),
_named AS NOT MATERIALIZED (FROM stored.moves_with_ids('_graded'))
SELECT {{ method_moves_columns | join(", ") }}
FROM stored.with_context('_named');

-- The rows of `method_moves('lichess')`. Starting from the stored loss and label halves the cost.
CREATE MACRO stored.lichess_moves_of(steps_table) AS TABLE
WITH _losses AS NOT MATERIALIZED (FROM _with_win_losses(steps_table))
SELECT
    *,
    _logistic(_lichess_before, 'lichess') AS win_percent_before,
    win_percent(_sign * eval_cp, _sign * eval_mate) AS win_percent_after,
    _lichess_cp_loss AS cp_loss,
    _lichess_cp_loss IS NOT NULL AS counted,
    _lichess_win_loss AS win_loss,
    _accuracy(_lichess_win_loss, _decay, 'lichess') AS accuracy,
    judgement AS label,
    _is(judgement, 'inaccuracy', counted) AS is_inaccuracy,
    _is(judgement, 'mistake', counted) AS is_mistake,
    _is(judgement, 'blunder', counted) AS is_blunder
FROM (SELECT *, _decayed(_lichess_win_loss, 'lichess') AS _decay FROM _with_skill('_losses', 'lichess'));

CREATE VIEW moves WITH (defer_binding) AS
WITH _layered AS NOT MATERIALIZED (FROM stored.with_layers('stored.steps')),
_graded AS NOT MATERIALIZED (FROM stored.lichess_moves_of('_layered')),
_named AS NOT MATERIALIZED (FROM stored.moves_with_ids('_graded'))
SELECT {{ moves_columns | join(", ") }} FROM stored.with_context('_named');

CREATE MACRO _unbiased_rate(analysis, rate) AS if(stored.rates_need_top_moves(analysis), NULL, rate);

-- Any method's scores, for each game and colour. The first use stores them in the lake.
CREATE MACRO method_scores(method) AS TABLE
WITH _scores AS NOT MATERIALIZED (FROM stored.method_scores(method))
SELECT * REPLACE (_unbiased_rate(analysis, engine_match_rate) AS engine_match_rate)
FROM stored.sides_with_ids('_scores');

-- Any method's scores for each phase of Lichess's division, taken as a game of its own. Stored too.
CREATE MACRO method_phases(method) AS TABLE
WITH _scores AS NOT MATERIALIZED (FROM stored.method_phases(method))
SELECT * REPLACE (_unbiased_rate(analysis, engine_match_rate) AS engine_match_rate)
FROM stored.sides_with_ids('_scores');

-- A loss index pools moves across games, so each game counts by the weight of its moves.
CREATE MACRO _pooled(loss_index, weight) AS
    sum(loss_index * weight) / sum(CASE WHEN loss_index IS NOT NULL THEN weight END);

-- Any method's scores, for each player.
CREATE MACRO method_players(method) AS TABLE
SELECT
    analysis,
    _fullest(player) AS player,
    count(*) AS games,
    avg(rating) AS rating,
    avg(score) AS score,
    avg(acpl) AS acpl,
    avg(mean_win_loss) AS mean_win_loss,
    avg(accuracy) AS accuracy,
    _pooled(loss_index, total_weight) AS loss_index,
    player_id
FROM method_scores(method)
GROUP BY analysis, player_id
HAVING player_id IS NOT NULL OR count(*) = 0; -- as in `players`
