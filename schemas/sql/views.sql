-- The views over a lake. Those in the schema `stored` read its files. Binding is deferred, so a
-- query opens, or computes, only the files that it needs.

-- The same for one name in any letter case, and however its accents are encoded.
CREATE MACRO _name_key(name) AS lower(nfc_normalize(name));

CREATE VIEW plies WITH (defer_binding) AS
SELECT
    * EXCLUDE (_is_judged),
    _is(judgement, 'inaccuracy', _is_judged) AS is_inaccuracy,
    _is(judgement, 'mistake', _is_judged) AS is_mistake,
    _is(judgement, 'blunder', _is_judged) AS is_blunder
FROM (SELECT *, eval_cp IS NOT NULL OR eval_mate <> 0 AS _is_judged FROM stored.marked);

-- `own_weight` is one over the chance that the run chose the game from what it read.
CREATE VIEW stored.weighted_run_games WITH (defer_binding) AS
SELECT
    listed.*,
    run_weight * coalesce(varying.weight, 1) AS own_weight,
    own_weight * if(has_source, source_weight, 1) AS weight
FROM stored.run_games AS listed
LEFT JOIN stored.run_designs USING (run)
LEFT JOIN (
    SELECT run, game_id, min(weight) AS weight, min(source_weight) AS source_weight
    FROM stored.run_weights
    GROUP BY ALL
) AS varying USING (run, game_id);

CREATE VIEW run_games WITH (defer_binding) AS
SELECT * EXCLUDE (own_weight) FROM stored.weighted_run_games;

-- A newer reader tries rejected games again, and either grades them or refuses them anew.
CREATE VIEW rejects WITH (defer_binding) AS
FROM stored.rejects
ANTI JOIN games USING (analysis, dump_id, byte_offset)
QUALIFY row_number() OVER (
    PARTITION BY analysis, dump_id, byte_offset ORDER BY reader_version DESC, reason, detail
) = 1;

-- `moves` under any method.
CREATE MACRO method_moves(method) AS TABLE
FROM _reviewed('stored.steps', method)
WHERE _move_measure(method) IS NOT NULL; -- refuses an unknown name, whichever columns are read

CREATE VIEW moves WITH (defer_binding) AS
SELECT * EXCLUDE (loss_index, is_critical) FROM method_moves('lichess');

-- Any method's scores, for each game and colour. The first use stores them in the lake.
CREATE MACRO method_scores(method) AS TABLE FROM stored.method_scores(method);

-- Any method's scores for each phase of Lichess's division, taken as a game of its own. Stored too.
CREATE MACRO method_phases(method) AS TABLE FROM stored.method_phases(method);

-- A loss index pools moves across games, so each game counts by the weight of its moves.
CREATE MACRO _pooled(loss_index, weight) AS
    sum(loss_index * weight) / sum(CASE WHEN loss_index IS NOT NULL THEN weight END);

-- Any method's scores, for each player.
CREATE MACRO method_players(method) AS TABLE
SELECT
    analysis,
    min(player) AS player,
    count(*) AS games,
    avg(rating) AS rating,
    avg(score) AS score,
    avg(acpl) AS acpl,
    avg(mean_win_loss) AS mean_win_loss,
    avg(accuracy) AS accuracy,
    _pooled(loss_index, total_weight) AS loss_index
FROM method_scores(method)
WHERE player IS NOT NULL
GROUP BY analysis, _name_key(player);
