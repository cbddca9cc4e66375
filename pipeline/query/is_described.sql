-- Whether a figure on how well somebody played includes this player. With --player, a game is
-- chosen for one of its sides, and the opponent's play is not what was asked for.
CREATE TEMP MACRO is_described(player_id) AS
--% if players
    list_contains(_players_called({{ players | quoted_list }}), player_id) IS TRUE;
--% else
    true;
--% endif
