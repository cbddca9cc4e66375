#!/bin/sh
# Build the wheel from a source archive, install it alone, and use it from an unrelated folder.
set -eu
cd "$(dirname "$0")/.."
PATH="$PATH:$HOME/.local/bin:$PWD/.tools/bin"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

uv build --quiet --out-dir "$scratch/dist" >"$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
uv export --quiet --frozen --no-dev --no-emit-project --output-file "$scratch/locked.txt"
uv venv --quiet --python .venv/bin/python "$scratch/venv"
cd "$scratch"
uv pip install --quiet --python venv --requirement locked.txt dist/*.whl

venv/bin/python - dist/*.whl <<'PYTHON'
import sys, zipfile
names = {name.split("/")[0] for name in zipfile.ZipFile(sys.argv[1]).namelist()}
extra = {name for name in names if name != "plymill" and not name.endswith(".dist-info")}
sys.exit(f"The wheel has other top-level names: {extra}" if extra else 0)
PYTHON

unset PYTHONDONTWRITEBYTECODE
PATH="$scratch/venv/bin:$PATH"
export PLYMILL_LAKE=lake
plymill grade venv/lib/*/site-packages/plymill/classics.pgn --preset bulk --limit 3 >/dev/null
game=$(plymill sql "SELECT min(game_id) FROM plies WHERE is_book" --format csv | tail -n 1)
plymill game "$game" --output game.html
plymill report --output report.html
plymill player "Morphy, Paul" --output player.html
plymill export --pseudonymise --output exported
plymill worker --help >/dev/null
plymill verify
echo "The wheel works."
