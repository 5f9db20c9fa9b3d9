"""Keep the sector that a call record states, and the age of a tower's estimate."""

from alembic import op

revision = "0004"
down_revision = "0003"

COLUMNS = [
    ("cell_observations", "azimuth_deg", "float8", "Direction of the antenna, where the record gives it."),
    ("cell_towers", "beamwidth_deg", "float8", "Full opening angle of the sector."),
    ("cell_towers", "first_seen_at", "timestamptz", "The first observation behind an estimated position."),
    ("cell_towers", "last_seen_at", "timestamptz", "The last one."),
    ("cell_towers", "flags", "text[]", "Repairs made and doubts raised while loading. NULL when there are none."),
]


def upgrade() -> None:
    for table, column, kind, comment in COLUMNS:
        op.execute(f"alter table raw.{table} add column {column} {kind}")
        op.execute(f"comment on column raw.{table}.{column} is '{comment}'")
