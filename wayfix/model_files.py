"""The calibrated error model as a file."""

import hashlib
from pathlib import Path

import psycopg

from wayfix.errors import WayfixError
from wayfix.files import write_privately
from wayfix.workspace import Workspace

MAX_FILE_BYTES = 20_000_000

IS_BEHIND = """
    select from wayfix._current_model('error_model')
    where origin = 'fitted' and wayfix._is_behind('analytics.error_model')
"""
CARD = """
    select version, origin, card.*
    from wayfix._current_model('error_model'), jsonb_to_record(provenance) as card (
        n_fixes integer, n_groups integer, grouped_by text, first_day text, last_day text, is_simulated boolean
    );
    select
        coalesce(configuration, '(all)') as configuration, level, n_fixes, n_unanswered,
        round(coverage, 3) as held_out_coverage, round(median_radius_m, 1) as median_radius_m
    from jsonb_to_recordset((wayfix._current_model('error_model')).scores) as score (
        model text, configuration text, level numeric, n_fixes integer, n_unanswered integer, coverage numeric,
        median_radius_m numeric
    )
    where model = 'calibrated' and level in (0.68, 0.95)
    order by level, score.configuration nulls first
"""


def require_model(connection: psycopg.Connection) -> None:
    if connection.execute("select version from wayfix._current_model('error_model')").fetchone() == (None,):
        raise WayfixError(
            "this workspace has no error model: import one, or load ground truth from at least 5 experiments or days "
            "and run `wayfix build`"
        )


def export_model(workspace: Workspace, path: Path) -> str:
    """Gives the file's SHA-256."""
    with workspace.connect() as connection:
        require_model(connection)
        if connection.execute(IS_BEHIND).rowcount:
            raise WayfixError("the model is behind the loaded files: run `wayfix build` first")
        [(text,)] = connection.execute("select wayfix.export_error_model()::text")
    content = f"{text}\n".encode()
    write_privately(path, content)
    return hashlib.sha256(content).hexdigest()


def import_model(workspace: Workspace, path: Path) -> tuple[int, str]:
    """Gives the model's version in this workspace, and the file's SHA-256."""
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise WayfixError(f"{path} is not an error model: it is larger than {MAX_FILE_BYTES:,} bytes")
    sha256 = hashlib.sha256(content).hexdigest()
    with workspace.connect() as connection:
        try:
            arguments = [content.decode("utf-8-sig"), path.name, sha256]
            [(version,)] = connection.execute("select wayfix.import_error_model(%s::jsonb, %s, %s)", arguments)
        except psycopg.errors.InvalidParameterValue as error:
            raise WayfixError(f"{path}: {str(error.diag.message_primary).removeprefix('plpy.Error: ')}") from error
        except (UnicodeDecodeError, psycopg.DataError, psycopg.errors.StatementTooComplex) as error:
            raise WayfixError(f"{path} is not an error model: it is not complete JSON in UTF-8") from error
    return version, sha256
