CREATE OR REPLACE TEMP MACRO is_the_player(name) AS _name_key(name) IS NOT DISTINCT FROM _name_key({{ name | quoted }});
