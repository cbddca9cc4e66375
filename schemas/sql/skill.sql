-- The metric `skill`. schemas/skill.py names the bands and the tables. A method `m` that has no
-- `[skill]` of its own uses the built-in model.

-- DuckDB may copy an argument's whole expression to each place where it is used. So these use it
-- once, where a CASE would use it in every branch. NULL gives the first band.
--% for name, fact in bands.items() if fact.starts
CREATE MACRO _band_of_{{ name }}(x) AS
    ('{{ fact.numbers() | string | replace(" ", "") }}'::INTEGER[])
    [least(greatest(x, {{ fact.starts[0] }}), {{ fact.starts[-1] }}) + {{ 1 - fact.starts[0] }}];
--% endfor

-- Rows of `_steps` with their bands, numbered from 0. Only the loss depends on the move played.
-- That is why the phase is pawnbook's: Lichess's looks at the position after the move.
CREATE MACRO _with_bands(steps_table) AS TABLE
SELECT
    *,
    _band_of_loss(_lichess_cp_loss) AS _loss_band,
    _band_of_eval(clamped_cp(_cp_before, _mate_before)) AS _eval_band,
    _band_of_move(move_number) AS _move_band,
    _band_of_stage(move_number) AS _stage_band,
    _band_of_early_move(move_number) AS _early_move_band,
    (_sign = -1)::INTEGER AS _color_band,
    CASE phase WHEN 'opening' THEN 0 WHEN 'middlegame' THEN 1 ELSE 2 END AS _phase_band,
    _band_of_legal_moves(legal_moves) AS _legal_moves_band,
    _band_of_opponent_loss(opponent_cp_loss) AS _opponent_loss_band,
    opponent_captured::INTEGER AS _capture_band
FROM query_table(steps_table);

{% macro row(facts) -%}
    (_{{ facts[0] }}_band * {{ bands[facts[1]].labels | length }} + _{{ facts[1] }}_band)
{%- endmacro %}
-- Rows of `_steps` with their skill, which is NULL where the loss is.
CREATE MACRO _with_skill(steps_table, m) AS TABLE
SELECT
    *,
    (
        _skill_mean_cost(m)
--% for name, facts in usual_tables.items()
            * _skill_usual_{{ name }}(m)[1 + {{ row(facts) }}]
--% endfor
--% for name, facts in cost_tables.items()
        - _skill_costs_{{ name }}(m)[1 + {{ row(facts) }} * {{ bands.loss.labels | length }} + _loss_band]
--% endfor
    )
    -- With one legal move, any loss is the engine's error. Adding 0 turns -0 into 0.
    * CASE WHEN _lichess_cp_loss IS NOT NULL THEN (legal_moves > 1)::INTEGER END + 0e0 AS skill
FROM _with_bands(steps_table);

-- A game's skill from that of one side's moves. They are summed as whole numbers of millionths, so
-- that their order cannot change the result.
CREATE MACRO _game_skill(skill) AS
    (sum((skill * 1e6)::BIGINT) / 1e6 * {{ 2 * typical_moves }} / (count(skill) + {{ typical_moves }}))::BIGINT::DOUBLE;

-- A row for each colour that has a skill.
CREATE MACRO _skills(steps_table, m) AS TABLE
SELECT analysis, game_id, if(_sign = 1, 'white', 'black') AS color, _game_skill(skill) AS skill
FROM _with_skill(steps_table, m)
WHERE skill IS NOT NULL
GROUP BY analysis, game_id, _sign;
