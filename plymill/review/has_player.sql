SELECT 1 FROM games WHERE _name_key($1) IN (_name_key(white), _name_key(black)) LIMIT 1
