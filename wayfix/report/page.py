"""Puts the page together. A section is a module of `sections`, with a template of the same name."""

import base64
import hashlib
import importlib
import pkgutil
from datetime import UTC, datetime
from pathlib import Path

import jinja2
import psycopg
from markupsafe import Markup

from wayfix.errors import WayfixError
from wayfix.files import write_privately
from wayfix.report import formats, sections
from wayfix.report.reader import Reader
from wayfix.workspace import Workspace

_FOLDER = Path(__file__).parent


def write_report(workspace: Workspace, path: Path) -> None:
    with workspace.connect() as connection:
        # No build may change the marts between two queries.
        connection.execute("select pg_advisory_lock_shared(hashtext('wayfix.build'))")
        try:
            page = _render(Reader(connection), workspace.home.name)
        except psycopg.errors.UndefinedTable as error:
            raise WayfixError(f"{error.diag.message_primary}: run `wayfix build` first") from error
    write_privately(path, page.encode())


def _render(reader: Reader, case_name: str) -> str:
    if behind := reader.value("select string_agg(relation, ', ') from wayfix.outdated_relations()"):
        raise WayfixError(f"the results are behind the loaded files: run `wayfix build` first ({behind[:100]})")
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_FOLDER / "assets", _FOLDER / "sections"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters.update(formats.FILTERS)
    names = [module.name for module in pkgutil.iter_modules(sections.__path__)]
    modules = {name: importlib.import_module(f"{sections.__name__}.{name}") for name in names}
    parts = [
        {"name": name, "title": module.TITLE, "body": Markup(templates.get_template(f"{name}.html").render(content))}
        for name, module in sorted(modules.items(), key=lambda item: item[1].ORDER)
        if (content := module.content(reader)) is not None
    ]
    script = (_FOLDER / "assets/map.js").read_text(encoding="utf-8")
    return templates.get_template("page.html").render(
        case_name=case_name,
        sections=parts,
        written_at=datetime.now(UTC),
        is_simulated=reader.value("select bool_or(is_simulated) from analytics.loads"),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
