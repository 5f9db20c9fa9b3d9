"""Which fixes could be assessed, and whether the clocks agree."""

from typing import Any

from wayfix.report.formats import count, number
from wayfix.report.reader import Reader
from wayfix.report.tables import Column, table

TITLE = "Checks on the ground truth"
ORDER = 30

MAX_OFFSETS = 50

MEANINGS = {
    "has_truth": "Assessed",
    "not_paired": "No logbook row or named subject pairs the device with a reference",
    "outside_logbook": "Outside the device's rows in the logbook",
    "no_reference": "In the logbook, but its subject has no such reference device",
    "reference_gap": "No reference points close enough in time",
    "segment_break": "Between two segments of the reference",
    "references_disagree": "Two references contradict each other",
    "path_point": "One of Google's processed path points, not a measurement",
    "flagged": "Implausible time, position (0, 0), mock location or no fix",
}
OFFSETS = [
    Column("device", "Device"),
    Column("day", "Day"),
    Column("reference_device", "Reference"),
    Column("offset_s", "Later by (s)", number),
    Column("median_error_m", "As recorded", number, "Median error (m)"),
    Column("median_corrected_error_m", "Corrected", number, "Median error (m)"),
]


def content(reader: Reader) -> dict[str, Any] | None:
    outcomes = reader.rows("""
        select outcome, sum(n_fixes) as n_fixes, count(*) as n_devices
        from analytics.truth_coverage group by outcome order by outcome <> 'has_truth', n_fixes desc, outcome
    """)
    is_lab = reader.value(
        "select exists (select from raw.devices where is_reference) or exists (select from raw.logbook_entries)"
    )
    if not (outcomes and is_lab):
        return None
    verdicts = reader.rows("select verdict, count(*) as n from analytics.clock_offsets group by verdict")
    offsets = reader.rows(
        "select * from analytics.clock_offsets where verdict = 'offset' "
        "order by abs(offset_s) desc, device, day limit %s",
        MAX_OFFSETS,
    )
    return {
        "outcomes": table(
            ({**row, "meaning": MEANINGS[row["outcome"]]} for row in outcomes),
            [Column("meaning", "Outcome"), Column("n_fixes", "Fixes", count), Column("n_devices", "Devices", count)],
        ),
        "verdicts": {row["verdict"]: row["n"] for row in verdicts},
        "offsets": offsets and table(offsets, OFFSETS, "Largest clock offsets"),
    }
