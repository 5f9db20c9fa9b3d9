#!/bin/sh
# Installs wayfix and its server from this pack, without a network: sh install.sh [FOLDER]
set -eu
pack=$(cd "$(dirname "$0")" && pwd)
target=${1:-wayfix-env}
python=${PYTHON:-python3}

needed=$(cat "$pack/platform")
found=$("$python" -c 'import sysconfig; print(sysconfig.get_config_var("SOABI"))')
if [ "$found" != "$needed" ]; then
    echo "This pack is for $needed, but $python is $found. Set PYTHON, or pack on a machine like this one." >&2
    exit 1
fi

"$python" -m venv "$target"
"$target/bin/pip" install --quiet --no-index --find-links "$pack/wheels" "$pack"/wheels/wayfix-*.whl
"$target/bin/wayfix" runtime install "$pack/server" >/dev/null
echo "Installed. Try: $target/bin/wayfix demo"
