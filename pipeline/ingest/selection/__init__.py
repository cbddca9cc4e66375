"""Which games a run takes: its filters and its sample."""
