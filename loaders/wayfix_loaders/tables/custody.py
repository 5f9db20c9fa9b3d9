"""Who the evidence is about, which files it came from, and what became of each record."""

from sqlalchemy import BigInteger, Boolean, CheckConstraint, Column, ForeignKey, Identity, Index, Integer, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

from wayfix_loaders.tables.columns import Instant, evidence_table, metadata, optional, position, required

subjects = Table(
    "subjects",
    metadata,
    Column("subject_id", Integer, Identity(), primary_key=True, comment="Identifies the subject."),
    Column("subject", Text, nullable=False, unique=True, comment="The subject's name."),
    comment="A person or vehicle whose devices travel together.",
)

devices = Table(
    "devices",
    metadata,
    Column("device_id", Integer, Identity(), primary_key=True, comment="Identifies the device."),
    Column("subject_id", Integer, ForeignKey("raw.subjects.subject_id"), nullable=False, comment="Its subject."),
    Column("device", Text, nullable=False, unique=True, comment="The device's name, unique in the workspace."),
    required("is_reference", Boolean, "Whether its fixes serve as ground truth."),
    optional("device_tag", Text, "Google's tag for the device, which joins to device_settings."),
    comment="A phone or receiver.",
)

loads = Table(
    "loads",
    metadata,
    Column("load_id", Integer, Identity(), primary_key=True, comment="Identifies the load. Never reused."),
    required("path", Text, "Absolute path of the file or archive when it was loaded."),
    optional("member", Text, "The file's name inside the archive."),
    required("sha256", Text, "SHA-256 of the file, or of the archive member, as it is stored."),
    optional("archive_sha256", Text, "SHA-256 of the archive that held the member."),
    required("size_bytes", BigInteger, "Size of the hashed bytes."),
    required("format", Text, "The format that was recognised."),
    required("options", JSONB, "The options that the load was given."),
    required("loaded_at", Instant, "When the load was made."),
    required("loaded_by", Text, "The operating system account that made it."),
    required("wayfix_version", Text, "The version that read the file."),
    required("n_read", BigInteger, "Records that the parser met."),
    required("n_loaded", BigInteger, "Records that became rows."),
    required("n_rejected", BigInteger, "Records that were faulty."),
    required("n_unused", BigInteger, "Sound records of a kind that is not stored."),
    required("is_simulated", Boolean, "Whether the file holds simulated data."),
    optional("note", Text, "What a reader should know about this file."),
    Index("loads_by_sha256", "sha256"),
    comment="A loaded file. n_read = n_loaded + n_rejected + n_unused.",
)

load_contents = Table(
    "load_contents",
    metadata,
    Column("load_id", Integer, ForeignKey("raw.loads.load_id"), nullable=False, index=True, comment="The load."),
    required("table_name", Text, "The table of schema raw that received rows."),
    optional("subject_id", Integer, "The subject, in tables that have one."),
    optional("device_id", Integer, "The device, in tables that have one."),
    required("n_rows", BigInteger, "Rows written."),
    required("n_records", BigInteger, "Records that these rows stand for. Over a load they sum to its n_loaded."),
    optional("first_at", Instant, "The earliest time among the rows."),
    optional("last_at", Instant, "The latest time among the rows."),
    comment="What a load wrote, by table and device.",
)

skipped_records = Table(
    "skipped_records",
    metadata,
    Column("load_id", Integer, ForeignKey("raw.loads.load_id"), nullable=False, index=True, comment="The load."),
    optional("record_number", Integer, "The record's place in the file. NULL when the row sums up several."),
    required("outcome", Text, "rejected (faulty) or unused (sound, but of a kind that is not stored)."),
    required("reason", Text, "Why it was not loaded."),
    required("n_records", BigInteger, "How many records this row stands for."),
    CheckConstraint("outcome in ('rejected', 'unused')", name="skipped_records_outcome"),
    comment="Records that were read but not loaded.",
)

subject_details = evidence_table(
    "subject_details",
    "What the user has stated about a subject.",
    required("subject_id", Integer, "The subject."),
    optional("subject_group", Text, "The group that the subject belongs to."),
    *position("the known home", "home_"),
)

device_settings = evidence_table(
    "device_settings",
    "A device as Google's Settings.json describes it, with the account's switches that can explain gaps.",
    optional("device_tag", Text, "Google's tag for the device. NULL when the account lists no device."),
    optional("name", Text, "The name that Google shows."),
    optional("platform", Text, "android or ios."),
    optional("manufacturer", Text, "Who made the device."),
    optional("model", Text, "Its model."),
    optional("created_at", Instant, "When it joined the account."),
    optional("is_reporting", Boolean, "Whether it was reporting locations at the time of export."),
    optional("is_history_enabled", Boolean, "Whether the account kept a history at the time of export."),
    optional("retention_days", Integer, "Age at which the account deletes history."),
)
