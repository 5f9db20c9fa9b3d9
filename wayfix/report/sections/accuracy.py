"""Hit rates, the sizes of radii and errors, and their distributions."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from wayfix.report.charts import Axis, Bar, Guide, Series, bar_chart, colour, line_chart
from wayfix.report.formats import count, hours, number, percent
from wayfix.report.reader import Reader, Row, grouped
from wayfix.report.tables import Column, table

TITLE = "Accuracy against ground truth"
ORDER = 10

PROMISED = Guide(0.68, "68%")
MEASURES = {"accuracy": "Claimed radius", "error": "Error"}

CONFIGURATION = Column("configuration", "Configuration")
STATISTICS = [
    Column("n_fixes", "Fixes", count),
    Column("hit_rate", "Rate", percent, "Hits"),
    Column("hit_rate_low", "From", percent, "Hits"),
    Column("hit_rate_high", "To", percent, "Hits"),
    *(
        Column(f"{statistic}_{measure}_m", heading, number, f"{name} (m)")
        for measure, name in MEASURES.items()
        for statistic, heading in {"median": "Median", "rms": "RMS", "p68": "68%", "p95": "95%"}.items()
    ),
]
GROWTH = [
    CONFIGURATION,
    Column("n_with_radius", "Fixes with a radius", count),
    Column("radius_factor_68", "68%", number, "Factor to hold"),
    Column("radius_factor_95", "95%", number, "Factor to hold"),
    Column("resampled_unit", "Unit", group="Resampled"),
    Column("n_resampled_units", "Number", count, "Resampled"),
]


def content(reader: Reader) -> dict[str, Any] | None:
    overall = reader.rows("select * from analytics.accuracy_by_configuration order by configuration")
    if not overall:
        return None
    colours = {row["configuration"]: colour(index) for index, row in enumerate(overall)}
    bars = [
        Bar(
            row["configuration"],
            row["hit_rate"],
            colours[row["configuration"]],
            row["hit_rate_low"],
            row["hit_rate_high"],
        )
        for row in overall
        if row["hit_rate"] is not None
    ]
    bins = reader.rows("select * from analytics.accuracy_distributions order by level, configuration, measure, up_to_m")
    metres = Axis.of_decades("Metres", (row["up_to_m"] for row in bins))
    bins_by_factor = grouped(bins, "factor")
    conditions = reader.rows("select * from analytics.accuracy_by_condition order by factor, level, configuration")
    return {
        "hit_rates": bars
        and bar_chart(
            "Hit rate, with 95% interval", bars, Axis.of_shares("Fixes whose circle holds the true position"), PROMISED
        ),
        "statistics": table(overall, [CONFIGURATION, *STATISTICS]),
        "growth": table(overall, GROWTH, "How much the claimed radius must grow"),
        "cdfs": _cdfs(bins_by_factor["all"], colours, metres, ""),
        "histograms": [
            _histogram(name, rows, colours[name], metres)
            for name, rows in grouped(bins_by_factor["all"], "configuration").items()
        ],
        "factors": {
            factor: {
                "table": table(rows, [Column("level", factor.capitalize()), CONFIGURATION, *STATISTICS]),
                "cdfs": [
                    chart
                    for level, level_bins in grouped(bins_by_factor[factor], "level").items()
                    for chart in _cdfs(level_bins, colours, metres, f", {level}")
                ],
            }
            for factor, rows in grouped(conditions, "factor").items()
        },
        "n_days_offset": reader.value("select count(*) from analytics.clock_offsets where verdict = 'offset'"),
        "durations": _durations(reader),
    }


def _cdfs(bins: Sequence[Row], colours: dict[str, str], metres: Axis, suffix: str) -> list[Markup]:
    def curve(rows: Sequence[Row]) -> list[tuple[float, float]]:
        return [
            point
            for row in rows
            for point in (
                (row["above_m"], row["cumulative_share"] - row["share"]),
                (row["up_to_m"], row["cumulative_share"]),
            )
        ]

    return [
        line_chart(
            f"{MEASURES[measure]}{suffix}",
            [Series(name, curve(own), colours[name]) for name, own in grouped(rows, "configuration").items()],
            metres,
            Axis.of_shares("Fixes at or below"),
        )
        for measure, rows in sorted(grouped(bins, "measure").items())
    ]


def _histogram(configuration: str, bins: Sequence[Row], shade: str, metres: Axis) -> Markup:
    def outline(rows: Sequence[Row]) -> list[tuple[float, float]]:
        points: list[tuple[float, float]] = []
        for row in rows:
            start, end = row["above_m"], row["up_to_m"]
            if points and points[-1][0] == start:
                points.pop()  # no need to come down between neighbouring bins
            else:
                points.append((start, 0.0))
            points += [(start, row["share"]), (end, row["share"]), (end, 0.0)]
        return points

    series = [
        Series(MEASURES[measure], outline(rows), shade if measure == "error" else "#8a959d")
        for measure, rows in grouped(bins, "measure").items()
    ]
    return line_chart(configuration, series, metres, Axis.of_shares("Fixes", 1.05 * max(row["share"] for row in bins)))


def _durations(reader: Reader) -> Markup | None:
    cells = reader.rows("""
        select
            case grouping(setting) when 1 then 'Total' else setting end as setting,
            case grouping(configuration) when 1 then 'total' else 'of ' || configuration end as key,
            coalesce(configuration, 'Total') as heading,
            sum(duration_s) as duration_s
        from analytics.experiment_durations,
            coalesce(nullif(concat_ws(', ', environment, transport), ''), 'not stated') as setting
        group by cube (setting.setting, configuration)
        having count(*) > 0
        order by grouping(setting), 1, grouping(configuration), 2
    """)
    if not cells:
        return None
    headings = {cell["key"]: cell["heading"] for cell in cells if cell["setting"] == cells[-1]["setting"]}
    rows = [
        dict.fromkeys(headings) | {"setting": setting} | {cell["key"]: cell["duration_s"] for cell in own}
        for setting, own in grouped(cells, "setting").items()
    ]
    columns = [
        Column("setting", "Environment, transport"),
        *(Column(key, name, hours) for key, name in headings.items()),
    ]
    return table(rows, columns)
