#!/bin/sh
# Sets Superset up, or upgrades it, and serves it: sh start.sh [HOST:PORT]. `superset` must be on the PATH.
set -eu
: "${SUPERSET_HOME:?name a folder for Superset}" "${SUPERSET_SECRET_KEY:?}" "${WAYFIX_SUPERSET_PASSWORD:?}"
umask 077
SUPERSET_CONFIG_PATH=$(cd "$(dirname "$0")" && pwd)/superset_config.py
export SUPERSET_CONFIG_PATH

superset db upgrade
# `superset fab create-admin` would take the password on its command line.
python - <<'END'
import os

from superset.app import create_app

app = create_app()
with app.app_context():
    users = app.appbuilder.sm
    app.appbuilder.add_permissions(update_perms=True)
    users.sync_role_definitions()
    if not users.get_all_users():
        password = os.environ["WAYFIX_SUPERSET_PASSWORD"]
        users.add_user("admin", "wayfix", "admin", "admin@wayfix.example", users.find_role("Admin"), password)
    users.session.commit()
END
exec gunicorn --bind "${1:-127.0.0.1:8088}" --workers 1 --threads 8 --timeout 120 --limit-request-line 0 \
    'superset.app:create_app()'
