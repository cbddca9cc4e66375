-- Whether a figure on how well somebody played includes this player. With --player, a game is
-- chosen for one of its sides, and the opponent's play is not what was asked for.
CREATE TEMP MACRO is_described(name) AS
--% if players
    _name_key(name) IN [_name_key(named) FOR named IN {{ players | map("trim") | quoted_list }}] IS TRUE;
--% else
    true;
--% endif
