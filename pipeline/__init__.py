"""Ingest, the lake, the coordinator, queries and reports. Knows no engine and no scheduler."""
