"""The engine, the passes, the tasks, and the two executors that run them."""
