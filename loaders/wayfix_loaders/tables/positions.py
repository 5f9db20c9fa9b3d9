"""Where devices were, as measured, as logged by a person, and as claimed by a provider."""

from sqlalchemy import BigInteger, Boolean, Double, Integer, SmallInteger, Text
from sqlalchemy.dialects.postgresql import JSONB

from wayfix_loaders.tables.columns import Instant, device_table, evidence_table, flags, optional, position, required

fixes = device_table(
    "fixes",
    "A timed position, exactly as often as the loaded files hold it.",
    required("fixed_at", Instant, "When the device was there."),
    required("fix_id", BigInteger, "Unique in the workspace, and rising in file order within a load and kind."),
    *position("the fix", is_required=True),
    optional("accuracy_m", Double, "The radius that the device claimed, in metres."),
    optional("altitude_m", Double, "Height in metres over altitude_datum."),
    optional("speed_mps", Double, "Speed in metres a second."),
    optional("heading_deg", Double, "Direction of travel, clockwise from true north."),
    optional("hdop", Double, "Horizontal dilution of precision. It has no unit and is not a radius."),
    optional("segment", Integer, "Changes at each track break within a load. NULL if the format has no breaks."),
    optional("satellites", SmallInteger, "Satellites used."),
    optional("utc_offset_min", SmallInteger, "The offset that the time was written with. It need not be local time."),
    required("kind", Text, "measured, or path for a point that a provider has processed."),
    optional("source", Text, "How the position was found, in lower case: gps, wifi, cell, fused, network, unknown."),
    optional("altitude_datum", Text, "ellipsoid or sea_level. NULL when the file does not say."),
    flags(),
)

logbook_entries = evidence_table(
    "logbook_entries",
    "What one device was doing during one interval of an experiment.",
    required("experiment", Text, "The experiment's name."),
    required("device", Text, "The device's name. It need not be loaded yet."),
    required("started_at", Instant, "Start of the interval, included."),
    required("ended_at", Instant, "End of the interval, excluded."),
    optional("configuration", Text, "How the device was set up, such as 2G, 3G, Wi-Fi or GPS."),
    optional("transport", Text, "Means of transport, in lower case."),
    optional("environment", Text, "Surroundings, in lower case."),
    optional("weather", Text, "Weather, in lower case."),
    optional("traffic", Text, "Traffic, in lower case."),
    *position("the surveyed spot of a still experiment"),
    optional("reference", Text, "Name of the reference device that travelled along."),
    flags(),
)

mode_labels = device_table(
    "mode_labels",
    "A transport mode that a person noted for an interval.",
    required("started_at", Instant, "Start of the interval."),
    required("ended_at", Instant, "End of the interval."),
    required("mode", Text, "The mode as written."),
)

provider_visits = device_table(
    "provider_visits",
    "A visit that a provider inferred or a user entered. It is a claim, not a measurement.",
    required("started_at", Instant, "Start of the visit."),
    optional("ended_at", Instant, "End of the visit."),
    *position("the named place"),
    *position("the centre of the visit itself", "centre_"),
    optional("place_id", Text, "The provider's identifier of the place."),
    optional("name", Text, "The place's name."),
    optional("address", Text, "The place's address."),
    optional("semantic_type", Text, "Such as HOME or WORK, in capitals with underscores."),
    optional("probability", Double, "The provider's belief in the visit, from 0 to 1."),
    required("hierarchy_level", SmallInteger, "0, or more for a visit that lies inside another. Sum one level only."),
    optional("utc_offset_min", SmallInteger, "Local offset at the start, where the file states it."),
    required("is_user_edited", Boolean, "Whether the file marks it as confirmed or changed by the user."),
    optional("details", JSONB, "The record as the file has it."),
    flags(),
)

provider_trips = device_table(
    "provider_trips",
    "A journey that a provider inferred or a user entered. It is a claim, not a measurement.",
    required("started_at", Instant, "Start of the trip."),
    optional("ended_at", Instant, "End of the trip."),
    *position("the start", "start_"),
    *position("the end", "end_"),
    optional("distance_m", Double, "The length that the provider claims, in metres."),
    optional("activity", Text, "Such as WALKING or IN_PASSENGER_VEHICLE, in capitals with underscores."),
    optional("probability", Double, "The provider's belief in that activity, from 0 to 1. NULL when not scored."),
    optional("utc_offset_min", SmallInteger, "Local offset at the start, where the file states it."),
    required("is_user_edited", Boolean, "Whether the file marks it as confirmed or changed by the user."),
    optional("details", JSONB, "The record as the file has it, with its untimed waypoints."),
    flags(),
)
