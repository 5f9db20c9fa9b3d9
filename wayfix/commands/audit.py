import click

TABLES = {
    "Home finders, against known homes": """
        select
            finder, n_known_homes, round(median_error_m) as median_error_m, round(100 * found_share) as "found_%",
            round(100 * right_address_share) as "right_address_%", median_households
        from analytics.home_finder_scores where n_known_homes > 0 order by median_error_m
    """,
    "How far the finders agree": """
        select
            finder, other_finder, round(median_distance_m) as median_distance_m,
            round(100 * agreeing_share) as "within_100_m_%"
        from analytics.home_finder_agreement order by agreeing_share desc, finder, other_finder
    """,
    "Known points that single a device out": """
        select n_points, round(100 * singled_out_share) as "singled_out_%"
        from analytics.unicity where n_points <= 5 order by n_points
    """,
    "Defences, against whichever finder comes nearest": """
        select
            defence, strength, unit, round(100 * found_share) as "found_%",
            round(100 * right_address_share) as "right_address_%",
            round(100 * trip_length_error) as "trip_length_error_%", round(100 * flows_kept_share) as "flows_kept_%",
            round(100 * places_kept_share) as "places_kept_%"
        from analytics.privacy_tradeoffs where finder = 'any' order by defence <> 'none', defence, strength
    """,
}


@click.command()
def command() -> None:
    """Print what the tracks give away, and what defences cost.

    It builds, and tries each defence at each strength. The report then shows the same.
    """
    from wayfix.build import build_with, settings_in_force
    from wayfix.results import print_results
    from wayfix.workspace import Workspace

    workspace = Workspace.current()
    click.echo("Building, and trying each defence at each strength", err=True)
    with workspace.connect() as connection:
        build_with(workspace, settings_in_force(connection) | {"refit": "[privacy_sweep]"})
        if not connection.execute("select from analytics.home_guesses limit 1").rowcount:
            raise click.ClickException("there are no tracks to audit")
        for title, query in TABLES.items():
            if (cursor := connection.execute(query)).rowcount:
                click.echo(f"\n{title}\n")
                print_results(cursor)
