"""What devices heard and sensed, and where the transmitters stand."""

from typing import Any

from sqlalchemy import ARRAY, BigInteger, Boolean, Column, Double, Index, Integer, Text
from sqlalchemy.dialects.postgresql import CIDR

from wayfix_loaders.tables.columns import Instant, device_table, evidence_table, flags, optional, position, required


def _cell_identity() -> list[Column[Any]]:
    return [
        optional("cell_key", Text, "Joins observations to towers: mcc-mnc-area-cell, or the file's own antenna id."),
        optional("radio", Text, "GSM, UMTS, LTE, NR or CDMA."),
        optional("mcc", Integer, "Mobile country code."),
        optional("mnc", Integer, "Mobile network code."),
        optional("area", Integer, "Location or tracking area code."),
        optional("cell", BigInteger, "Cell identity."),
        optional("unit", Integer, "Scrambling code or physical cell id. A network reuses these."),
    ]


wifi_observations = device_table(
    "wifi_observations",
    "One transmitter heard in one Wi-Fi scan.",
    required("observed_at", Instant, "When the scan was made."),
    required("scan_id", BigInteger, "Shared by the rows of one scan, and unique to it in the workspace."),
    required("transmitter", Text, "MAC address as aa:bb:cc:dd:ee:ff, or the file's own name for the transmitter."),
    optional("rssi_dbm", Double, "Received signal strength."),
    optional("frequency_mhz", Integer, "Channel frequency."),
)

access_points = evidence_table(
    "access_points",
    "A Wi-Fi transmitter and a position at which it stands or was heard.",
    required("transmitter", Text, "MAC address as aa:bb:cc:dd:ee:ff."),
    optional("ssid", Text, "Network name."),
    *position("the transmitter, or of the observer", is_required=True),
    optional("accuracy_m", Double, "Radius claimed for that position, in metres."),
    optional("rssi_dbm", Double, "Signal strength at that position."),
    optional("frequency_mhz", Integer, "Channel frequency."),
    optional("observed_at", Instant, "When it was heard."),
    flags(),
)

activity_records = device_table(
    "activity_records",
    "One result of the phone's activity recognition.",
    required("observed_at", Instant, "When the activity was recognised."),
    required("activity", Text, "The likeliest candidate, such as STILL or IN_VEHICLE, in capitals with underscores."),
    optional("confidence", Double, "Its confidence, from 0 to 1."),
    required("activities", ARRAY(Text), "All candidates, in the file's order."),
    required("confidences", ARRAY(Double), "Their confidences. Candidates nest, so these need not sum to 1."),
)

cell_observations = device_table(
    "cell_observations",
    "A cell that a device used or heard. It places the device within the cell's coverage, not at the mast.",
    optional("observed_at", Instant, "When. NULL for log lines without a time."),
    *_cell_identity(),
    optional("is_serving", Boolean, "True for the serving cell, false for a neighbour."),
    optional("signal_dbm", Double, "Received signal strength."),
    optional("timing_advance", Integer, "Timing advance, in the radio's own steps."),
    optional("event", Text, "What produced the record, such as a call, a text or a registration."),
    *position("the cell, where the record gives it"),
    optional("azimuth_deg", Double, "Direction of the antenna, where the record gives it."),
    flags(),
)

cell_towers = evidence_table(
    "cell_towers",
    "A cell's position according to one list.",
    *_cell_identity(),
    *position("the antenna, or of the estimated centre of the cell", is_required=True),
    optional("azimuth_deg", Double, "Direction of the antenna, clockwise from north."),
    optional("range_m", Double, "Estimated reach in metres. It is not an error radius."),
    optional("is_estimated", Boolean, "Whether the position was estimated from observations."),
    optional("valid_from", Instant, "Start of the period that the row holds for."),
    optional("valid_to", Instant, "End of that period."),
    optional("beamwidth_deg", Double, "Full opening angle of the sector."),
    optional("first_seen_at", Instant, "The first observation behind an estimated position."),
    optional("last_seen_at", Instant, "The last one."),
    flags(),
    Index("cell_towers_by_key", "cell_key"),
)

survey_signals = evidence_table(
    "survey_signals",
    "One transmitter heard in one scan of a fingerprint survey, at a known position.",
    required("scan_id", BigInteger, "Shared by the rows of one scan, and unique to it in the workspace."),
    required("transmitter", Text, "The file's name for the transmitter."),
    required("rssi_dbm", Double, "Received signal strength."),
    *position("the scan", is_required=True),
    optional("building", Text, "The building that the scan was made in."),
    optional("floor", Integer, "Its floor."),
    optional("observed_at", Instant, "When the scan was made."),
)

ip_ranges = evidence_table(
    "ip_ranges",
    "A block of IP addresses and where a list places it.",
    required("network", CIDR, "The block."),
    *position("the place", is_required=True),
    optional("accuracy_m", Double, "The radius that the list claims, in metres."),
    optional("place", Text, "The place's name."),
    Index("ip_ranges_by_network", "network", postgresql_using="spgist"),
)
