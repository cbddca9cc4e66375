-- When and in which event a game was played, and whose ratings it states. All of it follows from a row
-- of `games`, so lakes of any format have it. Each use of a macro takes time to bind, so a value that
-- is needed twice is a column.

-- The tags that say something, by their lower-case names.
CREATE MACRO _known_tags(tags) AS map_from_entries(
    [(lower(tag.key), tag.value) FOR tag IN map_entries(tags) IF tag.value NOT IN ('', '?', '-')]
);

-- The group of a regular expression, or NULL if the text does not match.
CREATE MACRO _found(text, pattern) AS regexp_extract_all(text, pattern, 1)[1];

-- One of those tags, or NULL.
CREATE MACRO _tag(tags, name) AS _known_tags(tags)[lower(name)];

-- The site on which a game was played. `site_of` in schemas/players.py is the same rule.
CREATE MACRO _site_at(place) AS CASE
    WHEN contains(place, 'lichess.org/broadcast/') THEN 'other'
    WHEN NOT contains(place, 'lichess.org/study/') THEN lower(coalesce(
        _found(place, '(?i)^(?:https?://)?(?:[\w ]+\.|FICS )?(lichess\.org|chess\.com|freechess\.org)(?:[^\w.]|$)'),
        _found(place, '(?i)^https?://(?:[^/@\s]*@)?(?:www\.)?([^/:?#\s]+)'),
        'other'
    ))
END;
CREATE MACRO _site(site_tag, url) AS [_site_at(place) FOR place IN [coalesce(site_tag, url)]][1];

-- The year of a game that has no month, as it is written: `1972`, or `197?`. A `UTCDate` with a month
-- is then the day of an upload. `parse_date` in pipeline/pgn/tags.py is the same rule for dumps.
CREATE MACRO _written_year(known_tags) AS coalesce(
    _found(known_tags['date'], '(?:^|[^\d?])([1-9][\d?]{3})(?:$|[^\d?])'),
    _found(known_tags['utcdate'], '^([1-9][\d?]{3})(?:$|[./-]\?)')
);

-- The first and the last day on which a game can have been played.
CREATE MACRO _first_day(date, month, tags) AS coalesce(
    date,
    try_cast(month || '-01' AS DATE),
    try_cast(replace(_written_year(_known_tags(tags)), '?', '0') || '-01-01' AS DATE)
);
CREATE MACRO _last_day(date, month, tags) AS coalesce(
    date,
    last_day(try_cast(month || '-01' AS DATE)),
    try_cast(replace(_written_year(_known_tags(tags)), '?', '9') || '-12-31' AS DATE)
);

-- Sites rate Chess960 apart from chess, and FIDE does not.
CREATE MACRO _variant_pool(variant) AS CASE variant WHEN 'chess960' THEN '/chess960' ELSE '' END;

-- Most games of a large lake are Lichess's own, and their other tags need no look.
CREATE MACRO _is_on_lichess(url) AS url LIKE 'https://lichess.org/________';

CREATE MACRO _lichess_pool(url, variant) AS CASE WHEN _is_on_lichess(url) THEN 'lichess.org' || _variant_pool(variant) END;

CREATE MACRO _has_bot(white_title, black_title) AS 'BOT' IN (upper(white_title), upper(black_title)) IS TRUE;

-- A table of games with the EVENT_COLUMNS of schemas/tables.py.
CREATE MACRO _with_events(games_table) AS TABLE
WITH tagged AS (
    SELECT
        *,
        _is_on_lichess(url) AS _is_lichess_game,
        CASE WHEN _is_lichess_game AND month <> 'unknown' THEN NULL ELSE _known_tags(tags) END AS _tags,
        CASE WHEN _is_lichess_game THEN NULL ELSE concat_ws(' ', _tags['site'], url, _tags['broadcasturl']) END AS _addresses
    FROM query_table(games_table)
), placed AS (
    SELECT
        *,
        _found(_addresses, '(lichess\.org/broadcast/\S+)') AS _broadcast,
        -- A study may hold games from anywhere.
        regexp_replace(_addresses, '\S*lichess\.org/study/\S*', '', 'g') AS _place,
        -- People's names have no digits, as those of engines do.
        CASE WHEN _is_lichess_game THEN NULL ELSE
            NOT _has_bot(white_title, black_title) AND NOT regexp_matches(concat(white, black), '[\d_]')
        END AS _are_people,
        -- The name up to a round, as in `Open, Round 3`, or up to a pairing, as in `Open: Ng, A - Li, B`.
        _found(
            regexp_replace(
                event, '(?i)[\s,:|(–-]*\b(?:round|rd\.?|runde|ronda|ronde|game) ?\d+\b.*|: [^:]+, [^:]+ - [^:]+, [^:]+$', ''
            ),
            '(.*[^-?].*)'
        ) AS _event_name
    FROM tagged
)
SELECT
    * EXCLUDE (_is_lichess_game, _tags, _addresses, _broadcast, _place, _are_people, _event_name),
    try_cast(CASE month WHEN 'unknown' THEN _written_year(_tags) ELSE month[:4] END AS INTEGER) AS year,
    coalesce(
        _tags['broadcastname'],
        _tags['tournament'], -- Chess.com's address of it
        -- An arena or a Swiss tournament in Lichess's dumps has only an address.
        _found(event, '(https://lichess\.org/\S+)'),
        -- A broadcast's `Event` may name only a round or a pairing. Its address then has the tournament.
        CASE WHEN _event_name IS NULL OR regexp_matches(event, ' [-–] ') THEN _found(_broadcast, 'broadcast/([^/]{2,})/[^/]+/') END,
        CASE
            WHEN NOT regexp_matches(event, '(?i)^(?:(?:FICS )?(?:rated|casual|unrated) (?:.* )?game$|Live Chess|Online Chess|Let''s Play|Play vs )')
            THEN _event_name
        END
    ) AS tournament,
    -- `3.12` is round 3, and a board or a game of that round.
    coalesce(
        _found(_tags['round'], '(?i)^(?:r[a-z]*\.? ?)?(\d{1,4})[a-z]?\b'),
        _found(concat_ws(' ', event, _broadcast), '(?i)\b(?:round|rd\.?|runde|ronda|ronde|game)[ -]?(\d{1,4})\b')
    )::INTEGER AS round_number,
    CASE
        WHEN _is_lichess_game THEN _lichess_pool(url, variant)
        WHEN _tags['ratingpool'] IS NOT NULL THEN nullif(lower(_tags['ratingpool']), 'unknown')
        -- Archives of tournaments also hold online events, as at `chess.com INT`, with FIDE's ratings.
        WHEN coalesce(_tags['broadcastname'], _broadcast) IS NOT NULL
            OR regexp_matches(concat(_tags['whitefideid'], _tags['blackfideid']), '[1-9]')
            OR ends_with(_tags['site'], ' INT')
            THEN CASE WHEN NOT _has_bot(white_title, black_title) THEN 'fide' END
        -- No account has a comma or a space in its name, and games between accounts have no round.
        WHEN _are_people AND contains(white, ',') AND contains(black, ',') THEN 'fide'
        ELSE coalesce(
            lower(_found(_place, '(?i)\b(lichess\.org|chess\.com|freechess\.org)(?:[^\w.]|$)')) || _variant_pool(variant),
            CASE WHEN _are_people AND (regexp_matches(concat(white, black), '[ ,]') OR regexp_matches(_tags['round'], '^\d')) THEN 'fide' END,
            coalesce(
                lower(_found(_place, '(?i)(?:^|https?://)(?:www\.)?((?:[a-z\d-]{3,}\.)+[a-z]{2,})\b')),
                -- A table of a site's games may lack their addresses.
                CASE
                    WHEN regexp_matches(event, '(?i)^(?:rated|casual) (?:\w+ )?game$|https://lichess\.org/') THEN 'lichess.org'
                    WHEN event IN ('Live Chess', 'Let''s Play!') THEN 'chess.com'
                END
            ) || _variant_pool(variant)
        )
    END AS rating_pool
FROM placed;
