-- Needs: own_sides, peer_sides, selected, explained_games
-- The player's and the peers' sides of games, with the measures of a whole game.
-- The player is not one of a sample of players, so their rows are clustered by opponent, or else by game.
CREATE OR REPLACE TEMP TABLE sides AS
WITH chosen AS (
    SELECT game_id, color, rating_scale, band, true AS is_own, true AS is_sampled FROM own_sides
    UNION ALL
    SELECT game_id, color, rating_scale, band, false, is_sampled FROM peer_sides
)
SELECT
    row_number() OVER ()::INTEGER AS side,
    game_id, color, is_own, is_sampled, pool, band, weight, date, url, opponent, opponent_rating, moves, start_fen, variant,
    game_id IN (FROM explained_games) AS is_explained,
    rating_scale, year,
    coalesce(date::VARCHAR, nullif(month, 'unknown'), year::VARCHAR) AS known_date,
    try_cast(left(known_date || '-01-01', 10) AS DATE) AS first_day,
    coalesce(speed, 'unknown') AS speed,
    (player_key(if(is_own AND {{ by_game }}, NULL, opponent_id), game_id, color <> 'white') % {{ groups }})::SMALLINT
        AS opponent_group,
    if(is_own, opponent_group, (player_key(player_id, game_id, color = 'white') % {{ groups }})::SMALLINT)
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
    -- The conditions that the peers' means are adjusted for.
    coalesce(1 / (1 + 10 ** ((opponent_rating - rating) / 400)), 0.5) AS expected_score,
    coalesce(score, 0.5) AS outcome,
    -- The measures, each NULL where it does not apply.
    CASE WHEN pool = {{ player.pool | quoted }} THEN rating END AS rating,
    score, skill,
    accuracy_lichess AS accuracy,
    CASE WHEN max_win_percent >= {{ winning }} THEN score = 1 END AS conversion,
    CASE WHEN min_win_percent <= {{ 100 - winning }} THEN score > 0 END AS saving,
    CASE WHEN could_be_lost_on_time AND are_endings_known
        THEN score = 0 AND termination_kind = 'time forfeit'
    END AS lost_on_time
FROM (SELECT * EXCLUDE (year, rating_pool) FROM player_games)
JOIN chosen USING (game_id, color)
JOIN (
    SELECT
        game_id, weight, url, start_fen, variant, termination_kind, year, {{ pool }} AS pool,
        time_control, flags, base_seconds, increment_seconds, white_berserk, black_berserk
    FROM selected
    SEMI JOIN chosen USING (game_id)
) USING (game_id)
WINDOW site AS (PARTITION BY is_own, pool);
