"""Where tasks run: local processes, or Celery workers."""
