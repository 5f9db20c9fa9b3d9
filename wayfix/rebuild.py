"""A build on a command's behalf, which keeps the settings that the user last built with."""

import psycopg

from wayfix.build import build
from wayfix.workspace import Workspace


def settings_in_force(connection: psycopg.Connection) -> dict[str, str]:
    """Those that are not at their default, as the YAML that --vars takes."""
    try:
        changed = connection.execute("select setting, value from analytics.settings where value <> default_value")
    except psycopg.errors.UndefinedTable:
        return {}
    return {name: value.replace("{", "[").replace("}", "]") for name, value in changed}


def build_with(workspace: Workspace, variables: dict[str, str]) -> None:
    lines = "\n".join(f"{name}: {value}" for name, value in variables.items())
    build(workspace, ["--quiet", *(["--vars", lines] if variables else [])])
