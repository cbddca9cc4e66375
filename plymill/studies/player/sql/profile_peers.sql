-- The peers are a seeded random sample of the other games' sides, equally many from each band.
CREATE TEMP TABLE wanted_bands AS
SELECT DISTINCT rating_scale, band + step AS band, variant
FROM own_sides, generate_series(-{{ reach }}, {{ reach }}) AS steps (step)
WHERE band IS NOT NULL;

CREATE TEMP TABLE peer_sides AS
WITH candidates AS (
    SELECT game_id, color, rating_scale, band, draw('peer ' || game_id || color) AS place
    FROM placed_sides
    SEMI JOIN wanted_bands USING (rating_scale, band)
    ANTI JOIN own_sides USING (game_id)
    WHERE skill IS NOT NULL AND NOT is_the_player(player)
), between_people AS (
    SELECT game_id, variant FROM selected
    WHERE ('BOT' IN (upper(white_title), upper(black_title))) IS NOT TRUE
)
SELECT unnest(sides, recursive := true)
FROM (
    SELECT min_by({game_id: game_id, color: color}, place, {{ per_band }}) AS sides
    FROM candidates
    JOIN between_people USING (game_id)
    SEMI JOIN wanted_bands USING (rating_scale, band, variant)
    GROUP BY rating_scale, band, variant
);

-- The player is not one of a sample of players, so their rows go with each opponent in turn.
CREATE TEMP TABLE profile_sides AS
SELECT
    game_id, color, is_own, band, weight, date, url, opponent, opponent_rating, moves, start_fen, variant,
    rating_scale || ' ' || variant AS rating_scale,
    coalesce(speed, 'unknown') AS speed,
    (player_key(opponent, game_id, color <> 'white') % {{ groups }})::SMALLINT AS opponent_group,
    if(is_own, opponent_group, (player_key(player, game_id, color = 'white') % {{ groups }})::SMALLINT)
        AS player_group,
    -- The name of the opening without its variation, or else its ECO code.
    coalesce(nullif(trim(regexp_extract(game_opening, '^[^:,#]*')), ''), nullif(game_eco, '?')) AS opening,
    time_control, flags, base_seconds, increment_seconds,
    if(color = 'white', white_berserk, black_berserk) AS is_berserk,
    coalesce(speed, 'correspondence') <> 'correspondence' AND score IS NOT NULL AS could_be_lost_on_time,
    -- Which endings are unknown depends on the ending: a source may name only some kinds, or use a
    -- language of which only "mate" is understood. So a site counts only if nearly all losses are known.
    coalesce(
        avg((termination_kind IS NOT NULL)::INT) FILTER (could_be_lost_on_time AND score = 0) OVER site
            >= {{ known_endings }},
        count(termination_kind) OVER site > 0
    ) AS are_endings_known,
    opening_accuracy_lichess, middlegame_accuracy_lichess, endgame_accuracy_lichess,
    -- The measures, each NULL where it does not apply.
    rating, score, skill,
    accuracy_lichess AS accuracy,
    CASE WHEN max_win_percent >= {{ winning }} THEN score = 1 END AS conversion,
    CASE WHEN min_win_percent <= {{ 100 - winning }} THEN score > 0 END AS saving,
    CASE WHEN could_be_lost_on_time AND are_endings_known
        THEN score = 0 AND termination_kind = 'time forfeit'
    END AS lost_on_time
FROM placed_sides
JOIN (
    SELECT game_id, color, true AS is_own FROM own_sides
    UNION ALL
    SELECT game_id, color, false FROM peer_sides
) USING (game_id, color)
JOIN (
    SELECT
        game_id, weight, url, start_fen, variant, termination_kind,
        time_control, flags, base_seconds, increment_seconds, white_berserk, black_berserk
    FROM selected
    WHERE game_id IN (SELECT game_id FROM own_sides UNION ALL SELECT game_id FROM peer_sides)
) USING (game_id)
WINDOW site AS (PARTITION BY is_own, split_part(rating_scale, ' ', 1));

SELECT
    count(*) FILTER (is_own) AS games,
    count(skill) FILTER (is_own) AS graded_games,
    count(rating) FILTER (is_own) AS rated_games,
    count(opening) FILTER (is_own) AS named_games,
    count(*) FILTER (is_own AND could_be_lost_on_time AND NOT are_endings_known) AS unknown_endings,
    count(*) FILTER (NOT is_own) AS peer_games,
    count(DISTINCT split_part(rating_scale, ' ', 1)) FILTER (is_own) AS sites,
    count(DISTINCT speed) FILTER (is_own) AS speeds,
    min(date) FILTER (is_own) AS first_day,
    max(date) FILTER (is_own) AS last_day
FROM profile_sides;
