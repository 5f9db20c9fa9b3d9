from pathlib import Path

import click


@click.command()
@click.argument("loads", nargs=-1, required=True)
def command(loads: tuple[str, ...]) -> None:
    """Remove LOADS, but not their files. Give their numbers, or the path of a file, archive or folder."""
    from wayfix.workspace import Workspace
    from wayfix_loaders.loads import loads_from, unload

    with Workspace.current().connect() as connection:
        load_ids = sorted(
            {
                load_id
                for name in loads
                for load_id in ([int(name)] if name.isdecimal() else loads_from(connection, Path(name)))
            }
        )
        unload(connection, load_ids)
    removed = f"load {load_ids[0]}" if len(load_ids) == 1 else f"{len(load_ids):,} loads"
    click.echo(f"Removed {removed}. Run `wayfix build` to remove what was derived from it.")
