"""Writes a protected data set and its audit. All that is in them comes from SQL."""

import json
import tempfile
from pathlib import Path
from typing import Any

import psycopg
from psycopg.rows import dict_row

from wayfix.access import require_owner, wait_for_builds
from wayfix.errors import WayfixError
from wayfix.files import umask

_FIXES = """
    copy (
        select
            pseudonym as device, to_char(fixed_at, 'YYYY-MM-DD"T"HH24:MI:SS"Z"') as time, lat, lon, accuracy_m
        from wayfix.released_fixes(%s)
    ) to stdout (format csv, header)
"""
# No errors in metres: a recipient who ran the finders too would get circles that cross at someone's home.
_ATTACK = ("found_share", "right_address_share")
_OVERALL = (
    *("n_subjects", "n_devices", "n_known_homes", "singled_out_share", "linked_share"),
    *("fixes_kept_share", "trip_length_error", "flows_kept_share", "places_kept_share"),
)
_MEANINGS = """
    select attname, col_description(attrelid, attnum) from pg_attribute
    where attrelid = 'analytics.privacy_tradeoffs'::regclass and attname = any(%s)
"""


def write_release(connection: psycopg.Connection, policy: str, folder: Path) -> dict[str, Any]:
    """Makes the folder with fixes.csv and audit.json, or nothing. Gives the audit."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WayfixError(f"{folder} already exists: a release needs a new or empty folder")
    require_owner(connection, "release data")
    wait_for_builds(connection)
    audit = _audit(connection, policy)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".release-") as scratch, umask(0o077):
        draft = Path(scratch) / "release"
        draft.mkdir()
        with (draft / "fixes.csv").open("wb") as file, connection.cursor().copy(_FIXES, [policy]) as rows:
            file.writelines(rows)
        (draft / "audit.json").write_text(json.dumps(audit, indent=2) + "\n", encoding="utf-8")
        draft.rename(folder)
    return audit


def _audit(connection: psycopg.Connection, policy: str) -> dict[str, Any]:
    cursor = connection.cursor(row_factory=dict_row)
    rows = {row["finder"]: row for row in cursor.execute("select * from wayfix.audit_policy(%s)", [policy])}
    if not rows:
        raise WayfixError("there are no tracks to release")
    [settings] = cursor.execute("select * from wayfix.release_policies where policy = %s", [policy])
    overall = rows["any"]
    if not overall["fixes_kept_share"]:
        need = f"; it needs {settings['k']} subjects in one area and hour" if settings["k"] else ""
        raise WayfixError(f"the policy {policy} leaves no fix to release{need}")
    if overall["found_share"] > settings["max_found_share"]:
        raise WayfixError(
            f"nothing was released: under the policy {policy} the homes of {overall['found_share']:.1%} of the devices"
            f" can be found, and it allows {settings['max_found_share']:.1%}. Strengthen it in wayfix.release_policies"
        )
    [(is_simulated,)] = connection.execute("select bool_or(is_simulated) from raw.loads")

    def figures(row: dict[str, Any], names: tuple[str, ...]) -> dict[str, float | None]:
        return {name: row[name] and round(row[name], 3) for name in names}

    meanings: dict[str, str] = dict(connection.execute(_MEANINGS, [[*_ATTACK, *_OVERALL]]).fetchall())
    return {
        "policy": {name: value for name, value in settings.items() if value is not None},
        "is_simulated": is_simulated,
        **figures(overall, _OVERALL),
        "home_finders": {finder: figures(row, _ATTACK) for finder, row in rows.items()},
        "meanings": meanings,
    }
