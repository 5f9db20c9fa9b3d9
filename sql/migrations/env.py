"""Runs the revisions and then reinstalls the functions, all in one transaction."""

from alembic import context
from alembic.script import ScriptDirectory
from geoalchemy2 import alembic_helpers

from wayfix import schema
from wayfix.workspace import Workspace
from wayfix_loaders.tables import metadata

url = context.config.attributes.get("url") or Workspace.current().url()

with schema.engine(url).begin() as connection:
    session = connection.connection.driver_connection
    session.execute("select pg_advisory_xact_lock(hashtext('wayfix.set_up'))")
    # Otherwise a user called wayfix would get the extensions in the schema of that name.
    session.execute("set local search_path = public")
    schema.require_extensions(session)
    session.execute("create schema if not exists wayfix")
    context.configure(
        connection=connection,
        target_metadata=metadata,
        version_table_schema="wayfix",
        include_schemas=True,
        include_name=lambda name, kind, _: kind != "schema" or name == metadata.schema,
        include_object=alembic_helpers.include_object,
        render_item=alembic_helpers.render_item,
    )
    context.run_migrations()
    if context.get_context().get_current_revision() == ScriptDirectory.from_config(context.config).get_current_head():
        schema.require_server_modules(session)
        schema.install_functions(session)
