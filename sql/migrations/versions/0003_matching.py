"""The route table that map matching keeps between builds."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("""
        create table wayfix.route_trees (
            network_version bigint not null,
            profile text not null,
            source integer not null,
            tree bytea not null,
            primary key (network_version, profile, source)
        ) with (toast_tuple_target = 8160);
        alter table wayfix.route_trees alter tree set storage external, alter tree set statistics 0;
        comment on table wayfix.route_trees is
            'The fastest routes that pgRouting has found from each vertex. Emptying it costs only time.';
    """)
