--% extends "pipeline/research/statistics/sql/slots.sql"
--% block rows
    SELECT
        *,
        value IS NOT NULL AS has_value,
        if(is_white, white_group, black_group) AS player_group,
--% if subjects
        if(are_subjects, player_group, if(is_white, black_group, white_group)) AS opponent_group
--% else
        if(is_white, black_group, white_group) AS opponent_group
--% endif
    FROM estimate_rows
    JOIN (
        SELECT
            game_id,
            weight,
--% if subjects
            -- A player whom a level is about is not a sample, so they go with each opponent in turn.
            white_key IN {{ subjects }} AS is_white_subject,
            black_key IN {{ subjects }} AS is_black_subject,
            is_white_subject AND is_black_subject AS are_subjects,
            group_of(if(is_white_subject, black_key, white_key), black_key) AS white_group,
            group_of(if(is_black_subject, white_key, black_key), white_key) AS black_group
--% else
            group_of(white_key, black_key) AS white_group,
            group_of(black_key, white_key) AS black_group
--% endif
        FROM estimate_games
    ) USING (game_id)
{%- endblock %}
--% block sums
    count(*) AS rows,
    -- Not `exact_sum`, since a value of any size is allowed.
--% if weighted
    sum(weight) AS n,
    sum(weight * value) AS total,
--% else
    count(*)::DOUBLE AS n,
    sum(value) AS total,
--% endif
    min(value) AS least,
    max(value) AS most
--% endblock
