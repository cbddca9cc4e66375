-- The `player_id` of every side. Most games of a large lake are between accounts of one site, where
-- the id follows from the name. Any other side is listed, with its id or with '' for nobody.

--% if has_listed and for_shell
CREATE OR REPLACE VIEW stored.changed_ids WITH (defer_binding) AS {{ changed_ids }};

-- This is `player_id` of schemas/players.py, which explains the rule, for a shell without Python.
CREATE OR REPLACE VIEW stored.listed_games WITH (defer_binding) AS
WITH sides AS (
    SELECT
        analysis, game_id, url,
        unnest([true, false]) AS is_white,
        unnest([white, black]) AS name,
        unnest([
            [tag.value FOR tag IN map_entries(tags) IF lower(tag.key) = wanted][-1]
            FOR wanted IN ['whitefideid', 'blackfideid']
        ]) AS fide,
        coalesce(
            [tag.value FOR tag IN map_entries(tags) IF lower(tag.key) = 'site' AND tag.value NOT IN ('', '?')][-1], url
        ) AS place
    FROM stored.games_to_list
--% if site == "lichess.org"
    WHERE url IS NULL OR url NOT LIKE 'https://lichess.org/________' OR regexp_matches(concat(white, black), '[ ,]')
        OR list_has_any([white, black], {{ placeholders | quoted_list }})
--% if has_aliased_accounts
        OR 'lichess.org:' || lower(nfc_normalize(white)) IN (SELECT stated_id FROM stored.changed_ids)
        OR 'lichess.org:' || lower(nfc_normalize(black)) IN (SELECT stated_id FROM stored.changed_ids)
--% endif
--% endif
), parts AS (
    SELECT
        *,
        trim(lower(nfc_normalize(name)), ' ') AS lowered,
        CASE WHEN NOT (regexp_matches(name, '[ ,]') OR name IN {{ placeholders | quoted_list }}) THEN lowered END AS account,
        CASE WHEN NOT regexp_matches(place, 'lichess\.org/(?:study|broadcast)/') THEN lower(coalesce(
            regexp_extract_all(place, '(?i)^(?:https?://)?(?:[\pL\pN_ ]+\.|FICS )?(lichess\.org|chess\.com|freechess\.org)(?:$|[^\pL\pN_.])', 1)[1],
            regexp_extract_all(place, '(?i)^https?://(?:[^/@\s]*@)?(?:www\.)?([^/:?#\s]+)', 1)[1]
        )) END AS site,
        CASE
            WHEN regexp_matches(lowered, '[ ,.]') THEN regexp_replace(lowered, '[^\pL\pM\pN]+', '.', 'g')
            ELSE regexp_replace(lowered, '[^\pL\pM\pN_-]+', '.', 'g')
        END AS dotted,
        array_to_string(regexp_extract_all(dotted, '[0-9]+(?:\.[0-9]+)*|[^.]'), '') AS key
    FROM sides
), stated AS (
    SELECT
        analysis, game_id, is_white,
        coalesce(
            CASE WHEN url LIKE 'https://lichess.org/________' THEN 'lichess.org:' || account END,
            'fide:' || regexp_extract_all(fide, '^ *0*([1-9][0-9]*)(?:\.0)? *$', 1)[1],
            site || ':' || account,
            CASE WHEN trim(key, '_-') NOT IN {{ nobody | quoted_list }} THEN 'name:' || key END,
            ''
        ) AS stated_id
    FROM parts
)
SELECT
    analysis,
    game_id,
    min(coalesce(player_id, stated_id)) FILTER (is_white) AS _white_id,
    min(coalesce(player_id, stated_id)) FILTER (NOT is_white) AS _black_id
FROM stated
LEFT JOIN stored.changed_ids USING (stated_id)
GROUP BY analysis, game_id;
--% endif

-- Whether any side may be listed. DuckDB asks as it plans a query, and drops the lookups if none is.
-- To know for sure takes a look at the games, so only a query that needs every id asks for that.
CREATE OR REPLACE MACRO stored.has_listed(is_needed) AS
    {{ "_has_listed(is_needed)" if has_listed and not for_shell else has_listed }};

-- The longest of a player's spellings, and of those the first. An account has only one length.
CREATE OR REPLACE MACRO _fullest(name) AS min(
    CASE WHEN stored.has_listed(true) THEN chr((127 - least(length(name), 126))::INTEGER) || name ELSE name END
)[CASE WHEN stored.has_listed(true) THEN 2 ELSE 1 END:];

-- A shorter key to group players by, and the id that it stands for. One site need not be in every key.
CREATE OR REPLACE MACRO stored.short_id(player_id, name) AS
    CASE WHEN stored.has_listed(true) THEN player_id ELSE lower(nfc_normalize(name)) END;
CREATE OR REPLACE MACRO stored.whole_id(short_id) AS
    CASE WHEN stored.has_listed(true) THEN '' ELSE {{ (site ~ ":") | quoted }} END || short_id;

--% for rows, columns in {
    "games": [("white_id", "white", "true"), ("black_id", "black", "false")],
    "sides": [("player_id", "player", "color = 'white'"), ("opponent_id", "opponent", "color = 'black'")],
    "moves": [("player_id", "mover", "color = 'white'")],
}.items()
CREATE OR REPLACE MACRO stored.{{ rows }}_with_ids(rows_table, is_needed := false) AS TABLE
SELECT
    * REPLACE (
--% for column, name, _ in columns
        CASE
            WHEN {{ column }} IS NULL THEN {{ (site ~ ":") | quoted }} || lower(nfc_normalize({{ name }}))
            WHEN {{ column }} <> '' THEN {{ column }}
        END AS {{ column }},
--% endfor
    )
FROM (
    SELECT
        own.*,
--% for column, _, is_white in columns
--% if not has_listed
        NULL::VARCHAR AS {{ column }},
--% elif for_shell
        if({{ is_white }}, _white_id, _black_id) AS {{ column }},
--% else
        -- A function, unlike a join, costs nothing in a query that does not read the column.
        CASE WHEN stored.has_listed(is_needed) THEN _listed_id(hash(analysis, game_id, {{ is_white }})) END AS {{ column }},
--% endif
--% endfor
    FROM query_table(rows_table) AS own
--% if has_listed and for_shell
    LEFT JOIN stored.listed_games USING (analysis, game_id)
--% endif
);
--% endfor
