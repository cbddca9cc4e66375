true
--% if filters.min_rating is not none
    AND white_elo >= {{ filters.min_rating }} AND black_elo >= {{ filters.min_rating }}
--% endif
--% if filters.max_rating is not none
    AND white_elo <= {{ filters.max_rating }} AND black_elo <= {{ filters.max_rating }}
--% endif
--% if filters.speeds
    AND speed IN {{ filters.speeds | quoted_list }}
--% endif
--% if filters.since and are_dated
    AND date >= '{{ filters.since }}'
--% elif filters.since
    AND (date >= '{{ filters.since }}' OR date IS NULL) -- so that DuckDB can skip files
    AND _first_day(date, month, tags) >= '{{ filters.since }}'
--% endif
--% if filters.until and are_dated
    AND date <= '{{ filters.until }}'
--% elif filters.until
    AND (date <= '{{ filters.until }}' OR date IS NULL)
    AND _last_day(date, month, tags) <= '{{ filters.until }}'
--% endif
--% if filters.players
    AND list_has_any([white_id, black_id], _players_called({{ filters.players | quoted_list }}))
--% endif
--% if filters.rated is not none
    AND rated = {{ filters.rated }}
--% endif
--% if filters.variants
    AND variant IN {{ filters.variants | quoted_list }}
--% endif
--% if filters.terminations
    AND list_has_any(
        [termination, _termination_kind(termination)],
        {{ filters.terminations | map("trim") | map("lower") | quoted_list }}
    )
--% endif
--% if filters.bots is not none
    AND ('BOT' IN (upper(white_title), upper(black_title)) IS TRUE) = {{ filters.bots }}
--% endif
--% if filters.min_plies is not none
    AND ply_count >= {{ filters.min_plies }}
--% endif
--% if filters.max_plies is not none
    AND ply_count <= {{ filters.max_plies }}
--% endif
--% if filters.berserk is not none
    AND ((white_berserk OR black_berserk) IS TRUE) = {{ filters.berserk }}
--% endif
--% if filters.has_evals is false
    AND analysis <> 'embedded'
--% endif
