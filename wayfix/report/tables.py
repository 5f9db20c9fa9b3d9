"""HTML tables."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from wayfix.report import formats
from wayfix.report.reader import Row


class Column(NamedTuple):
    key: str
    heading: str
    write: formats.Format = formats.text
    group: str = ""  # a heading above neighbouring columns


def table(rows: Iterable[Row], columns: Sequence[Column], caption: str = "") -> Markup:
    styles = ["text" if column.write in (formats.text, formats.instant) else "number" for column in columns]

    def line(tag: str, cells: Iterable[str]) -> Markup:
        template = Markup('<{0} class="{1}">{2}</{0}>')
        return Markup("<tr>{}</tr>").format(
            Markup().join(template.format(tag, style, cell) for style, cell in zip(styles, cells, strict=True))
        )

    return Markup(
        '<div class="table"><table><caption>{}</caption><thead>{}{}</thead><tbody>{}</tbody></table></div>'
    ).format(
        caption,
        _group_headings(columns),
        line("th", (column.heading for column in columns)),
        Markup().join(line("td", (column.write(row[column.key]) for column in columns)) for row in rows),
    )


def _group_headings(columns: Sequence[Column]) -> Markup:
    if not any(column.group for column in columns):
        return Markup()
    cells = (
        Markup('<th colspan="{}" class="{}">{}</th>').format(len(list(members)), "group" if name else "", name)
        for name, members in groupby(columns, lambda column: column.group)
    )
    return Markup("<tr>{}</tr>").format(Markup().join(cells))
