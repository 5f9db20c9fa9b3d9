"""A table of subjects: subject, and optionally group, home_lat and home_lon."""

from wayfix_loaders.errors import BadInput
from wayfix_loaders.fixes import position_problems
from wayfix_loaders.load import Load
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.registry import TableFormat
from wayfix_loaders.tabular.header import LATITUDE, LONGITUDE, Header
from wayfix_loaders.tabular.table import Table
from wayfix_loaders.values.text import mask

_SUBJECT = ("subject", "subjectid")
_GROUP = ("group", "subjectgroup")
_HOME_LAT, _HOME_LON = (tuple(f"home{alias}" for alias in aliases) for aliases in (LATITUDE, LONGITUDE))
_FIRST_REPEAT = """
    select subject, min(load_id) from raw.subject_details join raw.subjects using (subject_id)
    group by subject having count(*) > 1 limit 1
"""


def _detect(header: Header, options: LoadOptions) -> bool:
    is_only_column = [name for name in header.keys if name] == ["subject"]
    return is_only_column or (header.has(*_SUBJECT) and header.has(*_GROUP, *_HOME_LAT, *_HOME_LON))


def _read(load: Load, table: Table) -> None:
    subject, group, home_lat, home_lon = (
        table.header.find(*names) for names in (_SUBJECT, _GROUP, _HOME_LAT, _HOME_LON)
    )
    for rows in table:
        has_home = rows.is_filled(home_lon) | rows.is_filled(home_lat)
        problems = position_problems(rows.longitudes(home_lon), rows.latitudes(home_lat))
        problems = {reason: has_problem & has_home for reason, has_problem in problems.items()}
        problems["no subject"] = mask(rows.text(subject).is_null())
        rows = rows.where(load.reject_where(rows.record_numbers, problems))
        columns = {
            "record_number": rows.record_numbers,
            "subject_id": load.devices.subject_ids(rows.text(subject).to_pylist()),
            "subject_group": rows.text(group),
            "home_lon": rows.longitudes(home_lon),
            "home_lat": rows.latitudes(home_lat),
        }
        load.write("subject_details", columns)
    for name, load_id in load.query(_FIRST_REPEAT):
        where = "twice" if load_id == load.load_id else f"in load {load_id} too; run `wayfix unload {load_id}` first"
        raise BadInput(f"subject {name!r} is described {where}")
    table.note_unused_columns()


FORMATS = [TableFormat("subjects", _detect, _read, order=85)]
