-- What the causes layer and the lines layer say of the errors in some games.
SELECT
    game_id, ply, better_uci, better_line, cause, explanation, refutation,
    best_uci AS searched_uci, best_line AS searched_line, is_cleared
FROM (FROM stored.causes WHERE game_id IN {{ games | quoted_list }})
FULL JOIN (FROM errors WHERE game_id IN {{ games | quoted_list }}) USING (game_id, ply);
