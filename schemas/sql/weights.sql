-- The weights of sampled games. Studies, `--from-run` and `player_games` all take them from here.

CREATE OR REPLACE MACRO _weight(run_weight, game_weight, has_source, source_weight) AS
    run_weight * coalesce(game_weight, 1) * if(has_source, source_weight, 1);

-- `own_weight` is one over the chance that the run chose the game from what it read.
CREATE OR REPLACE VIEW stored.weighted_run_games WITH (defer_binding) AS
SELECT
    listed.*,
    population,
    share,
    _weight(run_weight, varying.weight, false, NULL) AS own_weight,
    _weight(run_weight, varying.weight, has_source, source_weight) AS weight
FROM stored.run_games AS listed
LEFT JOIN stored.run_designs USING (analysis, run)
LEFT JOIN (
    SELECT run, game_id, min(weight) AS weight, min(source_weight) AS source_weight
    FROM stored.run_weights
    GROUP BY ALL
) AS varying USING (run, game_id);

-- A game's weight in the union of the runs that list it. Most samples with one seed nest, so the
-- game's chance of being in any of them is its largest chance. Those that need not nest have a
-- `population`, and their weights are averaged. NULL if such samples of two populations overlap.
CREATE OR REPLACE MACRO _union_weight(weight, population, share) AS CASE
    WHEN count(population) = 0 THEN min(weight)
    WHEN count(population) = count(*) AND min(population) = max(population)
        THEN nullif(sum((share * weight)::DECIMAL(38, 18))::DOUBLE, 0) -- exact in any order of rows
    WHEN min(weight) = 1 THEN 1
END;

-- Each game of the connection's runs once.
CREATE OR REPLACE VIEW stored.members WITH (defer_binding) AS
SELECT
    analysis,
    game_id,
    min(month) AS month,
    min(date) AS date,
    _union_weight(own_weight, population, share) AS own_weight,
    _union_weight(weight, population, share) AS weight,
    -- In a sample by player, the lake has only a few of an opponent's games.
    bool_or(coalesce(white_sampled, true)) AS white_sampled,
    bool_or(coalesce(black_sampled, true)) AS black_sampled
FROM stored.weighted_run_games
GROUP BY analysis, game_id;

-- For each analysis in a table of members: whether its weights can be used, and the largest over
-- the smallest. Plain fractions are pooled without weights.
CREATE OR REPLACE MACRO stored.weighting(members_table) AS TABLE
SELECT
    analysis,
    chances_are_known AND count(weight) = count(*) AS are_known,
    if(common_weight IS NULL, coalesce(max(weight) / min(weight), 1), 1) AS spread
FROM query_table(members_table)
JOIN stored.analysis_designs USING (analysis)
GROUP BY analysis, common_weight, chances_are_known;

-- The GROUP BY shows DuckDB that a join with this repeats no row, so an aggregate that does not read
-- the weight skips the join.
CREATE OR REPLACE MACRO stored.sample_weights(members_table) AS TABLE
SELECT analysis, game_id, min(if(are_known, weight, 1)) AS sample_weight
FROM query_table(members_table)
JOIN stored.weighting(members_table) USING (analysis)
GROUP BY analysis, game_id;

CREATE OR REPLACE VIEW stored.weighted_player_games WITH (defer_binding) AS
SELECT
    sides.*,
    coalesce(
--% for design in designs if design.common_weight
        if(analysis = {{ design.analysis | quoted }}, '{{ design.common_weight }}'::DOUBLE, NULL),
--% endfor
--% if has_design
        {{ "listed.sample_weight" if for_shell else "_sample_weight(hash(analysis, game_id))" }},
--% endif
        0::DOUBLE -- a run that its budget stopped may have graded games that it does not list yet
    ) AS sample_weight
FROM stored.player_games AS sides
--% if has_design and for_shell
LEFT JOIN stored.sample_weights('stored.members') AS listed USING (analysis, game_id)
--% endif
;
