"""A build on a command's behalf, which keeps the settings that the user last built with."""

import json
from typing import Any

import psycopg
import yaml

from wayfix.build import build
from wayfix.workspace import Workspace


def settings_in_force(connection: psycopg.Connection) -> dict[str, Any]:
    """Those that are not at their default, as --vars takes them."""
    try:
        changed = connection.execute("select setting, value from analytics.settings where value <> default_value")
    except psycopg.errors.UndefinedTable:
        return {}
    return {name: yaml.safe_load(value.replace("{", "[").replace("}", "]")) for name, value in changed}


def build_with(workspace: Workspace, variables: dict[str, Any]) -> None:
    build(workspace, ["--quiet", *(["--vars", json.dumps(variables)] if variables else [])])
