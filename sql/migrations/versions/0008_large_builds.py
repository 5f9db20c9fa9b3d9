"""For large builds: one row of versions per relation, not per device, and statistics on the days of fixes."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.execute("""
        drop function if exists wayfix._input_versions, wayfix._network_version, wayfix._packed_routes, wayfix._match;
        drop function if exists wayfix._packed_links(text, float8[]);
        drop table wayfix.built_versions;
        create table wayfix.built_versions (
            relation text primary key references wayfix.built_relations on delete cascade,
            input_version bigint not null,
            input_device_ids integer[] not null,
            input_versions bigint[] not null,
            version bigint not null,
            device_ids integer[] not null,
            versions bigint[] not null,
            untested_device_ids integer[] not null
        );
        comment on table wayfix.built_versions is
            'Fingerprints of what a relation was built from and of what it holds, in all and per device. '
            'Device 0 stands for rows that belong to none.';
    """)
    # Without it the planner expects a day for every tenth fix, and sorts all fixes in order to group them.
    op.execute("""
        create statistics raw.fixes_by_day (ndistinct)
        on subject_id, device_id, kind, (date_bin('1 day', fixed_at, 'epoch')) from raw.fixes
    """)
