"""The workspace's secret, what dashboards may show, and the schemas that the roles are granted."""

from alembic import op

revision = "0005"
down_revision = "0004"

SCHEMAS = {
    "staging": "Raw tables, renamed and cast.",
    "intermediate": "Steps on the way to the marts.",
    "analytics": "The marts.",
    "reporting": "Views for dashboards, and all that the dashboard role can read.",
    "sandbox": "For analysts' own tables and views.",
    "vault": "What only the owner may read.",
}


def upgrade() -> None:
    for schema, comment in SCHEMAS.items():
        op.execute(f"create schema if not exists {schema}; comment on schema {schema} is $${comment}$$")
    op.execute("""
        create table vault.secret (secret bytea not null check (length(secret) >= 32));
        create unique index secret_is_single on vault.secret ((true));
        comment on table vault.secret is
            'Drives pseudonyms, noise and cloaks. Whoever has it can undo the noise in a release.';
        insert into vault.secret
        select sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));

        create view wayfix.access_settings as select false as shows_people, 5 as min_subjects;
        comment on view wayfix.access_settings is
            'What schema reporting shows; wayfix.set_access changes it. As constants, the settings remove hidden rows '
            'from a plan, whose estimates would otherwise tell of them.';
    """)
