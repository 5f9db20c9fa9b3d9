#!/bin/sh
# What CI runs, with wayfix installed: load test evidence into a throwaway workspace, then build and test.
set -eu
cd "$(dirname "$0")"
WAYFIX_HOME=$(mktemp -d)
export WAYFIX_HOME WAYFIX_DATABASE_URL=
trap 'wayfix stop; rm -rf "$WAYFIX_HOME"' EXIT

wayfix load evidence --simulated
eval "$(wayfix url --env)"
dbt deps
dbt build "$@"
