"""What builds remember: the version of each derived relation, and the fitted models."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("""
        create table wayfix.built_relations (
            relation text primary key,
            definition text not null,
            inputs jsonb not null,
            by_device boolean not null,
            built_at timestamptz not null default now()
        );
        comment on table wayfix.built_relations is
            'A row per relation that dbt owns, with a fingerprint of the code and settings that made it.';

        create table wayfix.built_versions (
            relation text not null references wayfix.built_relations on delete cascade,
            device_id integer not null,
            input_version bigint,
            version bigint not null,
            is_tested boolean not null default false,
            primary key (relation, device_id)
        );
        comment on table wayfix.built_versions is
            'Fingerprints of what a relation was built from and of what it holds, per device. Device 0 is the whole.';

        create table wayfix.fitted_models (
            name text not null,
            version integer not null,
            origin text not null check (origin in ('fitted', 'imported')),
            stored_at timestamptz not null default now(),
            truth_fingerprint text,
            n_rows bigint,
            load_ids integer[] not null default '{}',
            parameters jsonb not null,
            scores jsonb,
            provenance jsonb,
            primary key (name, version)
        );
        comment on table wayfix.fitted_models is
            'Every version of every fitted or imported model, as plain data. The highest version is in use.';
    """)
