"""Writes docs/sql-reference.md from the catalogue of a freshly set up database: `make sql-reference`."""

import re
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psycopg

from wayfix import resources
from wayfix.workspace import Workspace

PAGE = resources.SQL.parent / "docs" / "sql-reference.md"
WIDTH = 120

_OPENING = """# SQL reference

The functions of schema `wayfix`. Longitude comes before latitude, and units end a name. Give tuning arguments by name,
as in `k => 3`. A bad argument raises SQLSTATE 22023. In `psql`, `\\df+ wayfix.*` shows the same text.

`make sql-reference` writes this page from the functions' comments, and the tests run its examples."""

_CATALOGUE = """
select
    proname,
    pg_get_function_arguments(oid),
    pg_get_function_result(oid),
    coalesce(obj_description(oid, 'pg_proc'), '')
from pg_proc
where pronamespace = 'wayfix'::regnamespace and not starts_with(proname, '_')
order by proname
"""


class Function(NamedTuple):
    name: str
    signature: str
    description: str
    example: str
    result: str | None


def public_functions(connection: psycopg.Connection) -> list[Function]:
    """A comment may end with `Example:` and a query, and then `Result:` and its rows, each opening a line."""
    functions = []
    for name, arguments, returned, comment in connection.execute(_CATALOGUE):
        description, _, rest = comment.partition("\nExample:")
        example, has_result, result = rest.partition("\nResult:")
        rows = result.removeprefix(" ").strip("\n") if has_result else None
        signature = _signature(name, arguments, returned or "")
        functions.append(Function(name, signature, description.strip(), example.strip().removesuffix(";"), rows))
    return functions


def _signature(name: str, arguments: str, returned: str) -> str:
    inputs, _, outputs = (", " + arguments).partition(", OUT ")
    returned = f"({outputs.replace('OUT ', '')})" if outputs else returned.replace("TABLE(", "table (")
    lines = [f"wayfix.{name}({inputs.removeprefix(', ')})".replace(" DEFAULT ", " = "), f"returns {returned}"]
    for long, short in [
        ("double precision", "float8"),
        ("timestamp with time zone", "timestamptz"),
        (r"::[\w\[\]]+", ""),
    ]:
        lines = [re.sub(long, short, line) for line in lines]
    # Lines break only between arguments.
    unbroken = [re.sub("(?<!,) ", "\0", line) for line in lines]
    return "\n".join(textwrap.fill(line, WIDTH, subsequent_indent="    ") for line in unbroken).replace("\0", " ")


def _topics(functions: list[Function]) -> Iterator[tuple[str, str, list[Function]]]:
    """The title, introduction and functions of each file."""
    remaining = {function.name: function for function in functions}
    for path in sorted((resources.SQL / "functions").glob("*.sql")):
        source = path.read_text(encoding="utf-8")
        names = re.findall(r"^create or replace \w+ wayfix\.(\w+)", source, re.MULTILINE)
        if members := [remaining.pop(name) for name in names if name in remaining]:
            opening = re.match(r"(?:-- .*\n)+(?=\n)", source)
            introduction = re.sub(r"(?m)^-- ", "", opening[0]).strip() if opening else ""
            yield path.stem.partition("_")[2].replace("_", " ").capitalize(), introduction, members
    if remaining:
        yield "Installation", "", list(remaining.values())


def _prose(text: str) -> str:
    escaped = re.sub(r"([*<])", r"\\\1", text)
    return "\n\n".join(textwrap.fill(paragraph, WIDTH, break_on_hyphens=False) for paragraph in escaped.split("\n\n"))


def page(connection: psycopg.Connection) -> str:
    topics = list(_topics(public_functions(connection)))
    contents = ["| Topic | Functions |", "|---|---|"]
    blocks = []
    for title, introduction, functions in topics:
        contents.append(f"| {title} | {', '.join(f'[{each.name}](#{each.name})' for each in functions)} |")
        blocks += [f"## {title}", _prose(introduction)]
        for function in functions:
            blocks += [f"### {function.name}", f"```\n{function.signature}\n```", _prose(function.description)]
            if function.example:
                rows = "".join(f"\n-- {row}" for row in (function.result or "").splitlines())
                blocks.append(f"```sql\n{function.example};{rows}\n```")
    return "\n\n".join(filter(None, [_OPENING, "\n".join(contents), *blocks])) + "\n"


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="wayfix-reference-") as home:
        workspace = Workspace(Path(home).resolve())
        try:
            with workspace.connect() as connection:
                PAGE.write_text(page(connection), encoding="utf-8")
        finally:
            workspace.server.stop()


if __name__ == "__main__":
    main()
