#!/bin/sh
# Writes docker/.env with new random secrets, and makes the job's private folders. It never replaces an .env.
set -euC
cd "$(dirname "$0")"
umask 077

secret() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }

cat > .env <<END
WAYFIX_USER=$(id -u):$(id -g)
WAYFIX_PASSWORD=$(secret)
WAYFIX_SUPERSET_PASSWORD=$(secret)
WAYFIX_METABASE_PASSWORD=$(secret)
SUPERSET_SECRET_KEY=$(secret)
METABASE_SECRET_KEY=$(secret)
END
mkdir -p inbox state
echo "Wrote $PWD/.env"
