-- The games that the deep search's runs chose, each with one over its chance in them.
SELECT game_id, own_weight, white_sampled, black_sampled FROM stored.members;
