from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--policy", required=True, help="public, research, pseudonymous, or another of wayfix.release_policies.")
def command(folder: Path, policy: str) -> None:
    """Write protected tracks and their audit to a new FOLDER."""
    from wayfix.release import write_release
    from wayfix.report.formats import percent
    from wayfix.workspace import Workspace

    with Workspace.current().connect() as connection:
        audit = write_release(connection, policy, folder.resolve())
    click.echo(f"Wrote {folder / 'fixes.csv'} and {folder / 'audit.json'} for {audit['n_devices']:,} devices.")
    for label, share in {
        "Homes found": audit["home_finders"]["any"]["found_share"],
        "Singled out by four known points": audit["singled_out_share"],
        "Fixes kept": audit["fixes_kept_share"],
        "Flows kept": audit["flows_kept_share"],
        "Places kept": audit["places_kept_share"],
    }.items():
        click.echo(f"{label}: {percent(share)}")
