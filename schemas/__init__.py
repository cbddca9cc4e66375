"""The contracts: Arrow tables, lake records, method parameters and SQL views."""
