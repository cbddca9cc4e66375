"""Running tasks on Celery workers. Redis holds nothing that a run cannot do without."""
