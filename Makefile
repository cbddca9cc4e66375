DUMP ?= plymill/classics.pgn
LAKE ?= demo-lake
BIN := .venv/bin

# The shell reads these from the environment, so a file name is never parsed as a command.
override DUMP := $(value DUMP)
export DUMP LAKE

.PHONY: demo test test-fast check

# Grade the bundled games, or DUMP=file, and print each game's accuracy and ACPL.
demo:
	@sh ops/setup.sh demo
	@sh ops/demo.sh

# The tests that are not marked `slow` (see tests/conftest.py). They need no server and no compiler.
test-fast:
	@sh ops/setup.sh test-fast
	$(BIN)/pytest -m "not slow" --numprocesses=auto --maxprocesses=4 --dist=loadfile

# Everything that CI runs. Many tests wait on servers, so three processes suit even two cores.
test: check
	$(BIN)/python -m compileall -q plymill/ plymill/schemas/ plymill/pipeline/ plymill/workers/
	$(BIN)/pytest --numprocesses=3 --dist=loadfile
	sh ops/check_wheel.sh

check:
	@sh ops/setup.sh test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
