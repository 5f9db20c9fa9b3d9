#!/bin/sh
# Gives a Debian PostgreSQL what wayfix needs. As root, from the checkout: sh docker/install-server.sh MAJOR [FOLDER]
set -eu
major=$1
target=${2:-/opt/wayfix}
source=$(dirname "$0")/..

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ca-certificates python3-venv \
    "postgresql-$major" "postgresql-$major-postgis-3" "postgresql-$major-pgrouting" "postgresql-plpython3-$major"

# PL/Python embeds Debian's own Python, so the environment is made with that one.
umask 022
/usr/bin/python3 -m venv "$target"
"$target/bin/pip" install --quiet --no-cache-dir "${source}[server]"
ln -sfn "$("$target/bin/python" -c 'import site; print(site.getsitepackages()[0])')" "$target/modules"
install -d -o postgres -g postgres -m 700 "$target/compiled"

cat > "$target/environment" <<END
PYTHONPATH = '$target/modules'
NUMBA_CACHE_DIR = '$target/compiled'
OMP_NUM_THREADS = '1'
OPENBLAS_NUM_THREADS = '1'
END
