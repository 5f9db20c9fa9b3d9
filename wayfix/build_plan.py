"""Which models a plain build must visit. dbt takes tens of milliseconds even for one that has nothing to do."""

import psycopg

from wayfix import resources

# Any refill since, by plain dbt or with other settings, and any imported model, makes this differ.
_STATE = """
    select md5(concat_ws(
        ' ', %s::text, wayfix.code_version(),
        (select string_agg(built::text || to_regclass(relation)::oid, ' ' order by relation)
         from (select relation, definition, extract(epoch from built_at) from wayfix.built_relations) as built),
        (select string_agg(name || version, ' ' order by name, version) from wayfix.fitted_models)
    ))
"""


def outdated_models(connection: psycopg.Connection) -> list[str] | None:
    """Those whose inputs have changed since the last whole build; None if more than inputs may have changed."""
    same_state = f"select from wayfix.last_whole_build where state = ({_STATE})"
    if not connection.execute(same_state, [resources.dbt_fingerprint()]).rowcount:
        return None
    return [
        name for (name,) in connection.execute("select split_part(relation, '.', 2) from wayfix.outdated_relations()")
    ]


def record_whole_build(connection: psycopg.Connection) -> None:
    with connection.transaction():
        connection.execute("delete from wayfix.last_whole_build")
        connection.execute(f"insert into wayfix.last_whole_build {_STATE}", [resources.dbt_fingerprint()])
