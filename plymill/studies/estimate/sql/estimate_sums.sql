--% extends "statistics/sql/slots.sql"
--% block rows
    WITH game_groups AS (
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
    ), joined AS (
        SELECT *, value IS NOT NULL AS has_value FROM estimate_rows JOIN game_groups USING (game_id)
    ), merged AS (
        -- Not `exact_sum`, since a value of any size is allowed.
        SELECT
            {{ keys | join(", ") }}, is_white, white_group, black_group,
--% if subjects
            are_subjects,
--% endif
--% set total = "weight * value" if weighted else "value"
--% if merges_first
            count(*) AS rows, sum(weight) AS n, sum({{ total }}) AS total, min(value) AS least, max(value) AS most
        FROM joined
        GROUP BY ALL
--% else
            1 AS rows, weight AS n, {{ total }} AS total, value AS least, value AS most
        FROM joined
--% endif
    )
    SELECT
        *,
        if(is_white, white_group, black_group) AS player_group,
        if(is_white{{ " <> are_subjects" if subjects else "" }}, black_group, white_group) AS opponent_group
    FROM merged
{%- endblock %}
--% block sums
    sum(rows)::BIGINT AS rows,
    {{ "sum(n)" if weighted else "sum(rows)::DOUBLE" }} AS n,
    sum(total) AS total,
    min(least) AS least,
    max(most) AS most
--% endblock
