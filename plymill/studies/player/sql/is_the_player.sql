CREATE OR REPLACE TEMP MACRO is_the_player(player_id) AS
    list_contains(_players_called([{{ name | quoted }}]), player_id) IS TRUE;
