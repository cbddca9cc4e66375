CREATE OR REPLACE TEMP MACRO level_name(level) AS coalesce(level::VARCHAR, {{ unknown | quoted }});
