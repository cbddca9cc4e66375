"""The lake: Parquet tables behind a commit log, in a folder or under an S3 prefix."""
