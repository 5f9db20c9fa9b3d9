import psycopg
import sqlalchemy
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from wayfix_loaders.tables import metadata


def test_the_revisions_build_the_defined_tables(db):
    def is_raw(name, kind, parents):
        return kind != "schema" or name == "raw"

    engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(db.workspace.url()))
    options = {"include_schemas": True, "include_name": is_raw, "compare_server_default": True}
    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts=options)
        differences = compare_metadata(context, metadata)
        # The comparison can see a difference: against no definitions, every table is one.
        surplus = {
            change[1].fullname
            for change in compare_metadata(context, sqlalchemy.MetaData())
            if change[0] == "remove_table"
        }
    engine.dispose()
    assert differences == []
    assert surplus == set(metadata.tables)
