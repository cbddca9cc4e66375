#!/bin/sh
# Grade $DUMP into $LAKE and print the scores of its games. `make demo` sets both.
set -eu
PATH="$PWD/.venv/bin:$PATH"
case $DUMP in "~/"*) DUMP="$HOME/${DUMP#"~/"}" ;; esac

# A damaged file still has its whole games graded, so go on and show those.
status=0
summary=$(plymill grade --lake "$LAKE" --preset fine -- "$DUMP") || status=$?
run=$(printf '%s\n' "$summary" | sed -n 's/^Run \([0-9a-f]*\) .*/\1/p')
[ -n "$run" ] || exit "$status"

printf '%s\n\n' "$summary" | sed 's|^  plymill |  .venv/bin/plymill |'
plymill sql --lake "$LAKE" --run "$run" "$(cat ops/demo.sql)"
exit "$status"
