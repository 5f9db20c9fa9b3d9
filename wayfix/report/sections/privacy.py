"""What the tracks give away, and what each defence costs. It shows no position."""

from typing import Any

from markupsafe import Markup

from wayfix.report.charts import Axis, Series, colour, line_chart
from wayfix.report.formats import count, number, percent
from wayfix.report.reader import Reader, Row, grouped
from wayfix.report.tables import Column, table

TITLE = "Privacy"
ORDER = 85

NEAR_ZERO = 0.02

FINDERS = {
    "last_destination": "Last destination",
    "weighted_median": "Weighted median",
    "largest_cluster": "Largest cluster",
    "best_time": "Best time",
}
# The name, what the strength means, and what Krumm's 172 drivers needed.
DEFENCES = {
    "gaussian_noise": ("Gaussian noise", "Standard deviation (m)", "5,000 m"),
    "laplace_noise": ("Planar Laplace noise", "Mean shift (m)", None),
    "grid": ("Grid rounding", "Spacing (m)", "2,000 m"),
    "cloak": ("Cloaking", "Radius (m)", "1,000 m"),
    "coarser_time": ("Coarser time", "Interval (s)", None),
    "k_anonymity": ("k-anonymity", "Subjects per cell and hour", None),
    "mix_zones": ("Mix zones", "Zones", None),
}
CURVES = {
    "found_share": ("Homes found", colour(1), False),
    "singled_out_share": ("Singled out", colour(3), False),
    "trip_length_kept": ("Trip lengths kept", colour(0), True),
    "flows_kept_share": ("Flows kept", colour(2), True),
    "places_kept_share": ("Places kept", colour(4), True),
}
SCORES = [
    Column("name", "Finder"),
    Column("n_known_homes", "Devices", count),
    Column("median_error_m", "Median error (m)", number),
    Column("found_share", "Within 100 m", percent),
    Column("right_address_share", "Right", percent, "Nearest address"),
    Column("median_households", "Median households", count, "Nearest address"),
    Column("right_household_share", "Right household", percent, "Nearest address"),
]
AGREEMENT = [
    Column("name", "Finder"),
    Column("other_name", "Against"),
    Column("median_distance_m", "Median distance (m)", number),
    Column("agreeing_share", "Within 100 m", percent),
]
OUTCOME = [
    Column("found_share", "Homes found", percent, "Given away"),
    Column("right_address_share", "Right address", percent, "Given away"),
    Column("singled_out_share", "Singled out", percent, "Given away"),
    Column("trip_length_error", "Trip length error", percent, "Usefulness"),
    Column("flows_kept_share", "Flows kept", percent, "Usefulness"),
    Column("places_kept_share", "Places kept", percent, "Usefulness"),
]


def content(reader: Reader) -> dict[str, Any] | None:
    agreement = reader.rows("select * from analytics.home_finder_agreement order by agreeing_share desc, 1, 2")
    if not agreement:
        return None
    scores = reader.rows("select * from analytics.home_finder_scores where n_known_homes > 0 order by median_error_m")
    unicity = reader.rows("select * from analytics.unicity order by n_points")
    swept = reader.rows("""
        select *, case when trip_length_error > 1 then 0 else 1 - trip_length_error end as trip_length_kept
        from analytics.privacy_tradeoffs where finder = 'any' order by strength
    """)
    return {
        "scores": scores and table(map(_named, scores), SCORES, "Against known homes"),
        "agreement": table(map(_named, agreement), AGREEMENT, "How far the finders agree"),
        "unicity": unicity and _unicity_chart(unicity),
        "sweep": swept and _sweep(grouped(swept, "defence")),
    }


def _named(row: Row) -> Row:
    return row | {"name": FINDERS[row["finder"]], "other_name": FINDERS.get(row.get("other_finder", ""))}


def _unicity_chart(rows: list[Row]) -> Markup:
    points = [(row["n_points"], row["singled_out_share"]) for row in rows]
    return line_chart(
        f"Devices singled out among {rows[0]['n_subjects']:,} subjects",
        [Series("Singled out", points, colour(3))],
        Axis("Known points", 0, len(points)),
        Axis.of_shares("Share of devices"),
    )


def _sweep(by_defence: dict[str, list[Row]]) -> dict[str, Any]:
    [unprotected] = by_defence["none"]
    verdicts, details, charts = [unprotected | {"name": "Pseudonyms only", "needed": None, "study": None}], [], []
    for defence, (name, meaning, study) in DEFENCES.items():
        rows = [row | {"name": name, "needed": f"{row['strength']:,.0f} {row['unit']}"} for row in by_defence[defence]]
        enough = [row for at, row in enumerate(rows) if max(each["found_share"] for each in rows[at:]) <= NEAR_ZERO]
        verdict = enough[0] if enough else rows[-1] | {"needed": f"not reached at {rows[-1]['needed']}"}
        verdicts.append(verdict | {"study": study})
        details += rows
        curves = [
            Series(label, points, shade, is_dashed)
            for key, (label, shade, is_dashed) in CURVES.items()
            if (points := [(row["strength"], row[key]) for row in rows if row[key] is not None])
        ]
        strengths = Axis.of_decades(meaning, [rows[0]["strength"] * 1.01, rows[-1]["strength"] * 0.99])
        charts.append(line_chart(name, curves, strengths, Axis.of_shares("Share")))
    heads = [Column("name", "Defence"), Column("needed", "Strength")]
    caption = f"The least strength from which at most {NEAR_ZERO:.0%} of homes are found"
    return {
        "n_guessed": unprotected["n_devices"] - unprotected["n_known_homes"],
        "n_devices": unprotected["n_devices"],
        "verdicts": table(verdicts, [*heads, Column("study", "In Krumm's study"), *OUTCOME], caption),
        "charts": charts,
        "details": table(details, [*heads, *OUTCOME]),
    }
