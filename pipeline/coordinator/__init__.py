"""The coordinator: from scanned games to tasks, and from their results to commits."""
