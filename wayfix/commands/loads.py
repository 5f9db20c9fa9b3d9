import click

_LOADS = """
    select load_id, format, path || coalesce(': ' || member, '') as file, n_read, n_loaded, n_rejected, n_unused,
        (
            select string_agg(distinct device, ', ' order by device)
            from raw.load_contents as contents join raw.devices using (device_id)
            where contents.load_id = loads.load_id
        ) as devices,
        nullif(options, '{}')::text as options, date_trunc('second', loaded_at) as loaded_at, loaded_by, sha256
    from raw.loads
    order by load_id
"""
_SKIPPED = """
    select load_id, outcome, reason, sum(n_records) as n_records, min(record_number) as first_record
    from raw.skipped_records
    group by load_id, outcome, reason
    order by load_id, outcome, reason
"""


@click.command()
@click.option("--skipped", is_flag=True, help="List why records were rejected or unused.")
@click.option("--csv", "as_csv", is_flag=True, help="Write CSV instead of an aligned table.")
def command(skipped: bool, as_csv: bool) -> None:
    """List the loaded files with their hashes and record counts."""
    from wayfix.results import print_results
    from wayfix.workspace import Workspace

    with Workspace.current().connect() as connection:
        print_results(connection.execute(_SKIPPED if skipped else _LOADS), as_csv)
