"""A lake as DuckDB tables, views and macros."""
