"""Wi-Fi scans and activity records: a time and a list of entries each."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from wayfix_loaders.google import fields
from wayfix_loaders.load import Load
from wayfix_loaders.values.text import map_distinct, mask


@dataclass
class Lists:
    """Per list: its record, device, time and length. An attached list is part of a record that is counted elsewhere."""

    record_numbers: np.ndarray
    device_ids: np.ndarray
    observed_at: np.ndarray
    lengths: np.ndarray
    is_attached: bool


def write_scans(load: Load, scans: Lists, macs: pa.Array, rssi_dbm: np.ndarray, frequency_mhz: np.ndarray) -> None:
    columns = {
        "scan_id": np.repeat(load.new_ids("scan_id", len(scans.lengths)), scans.lengths),
        "transmitter": map_distinct(macs, _mac_address, pa.string()),
        "rssi_dbm": np.where((rssi_dbm < 0) & (rssi_dbm > -200), rssi_dbm, np.nan),
        "frequency_mhz": np.where((frequency_mhz > 0) & (frequency_mhz < 1e6), np.rint(frequency_mhz), np.nan),
    }
    _write(load, "wifi_observations", scans, columns, "transmitter", "a Wi-Fi scan that heard nothing")


def write_activities(load: Load, records: Lists, activities: pa.Array, confidence: np.ndarray) -> None:
    columns = {
        "activity": map_distinct(activities, fields.enum, pa.string()),
        "confidence": np.where((confidence >= 0) & (confidence <= 1), confidence, np.nan),
    }
    _write(load, "activity_records", records, columns, "activity", "an activity record without candidates")


def _write(load: Load, table: str, lists: Lists, columns: dict[str, Any], required: str, when_empty: str) -> None:
    owners = np.repeat(np.arange(len(lists.lengths)), lists.lengths)
    is_named, has_time = mask(columns[required].is_valid()), ~np.isnat(lists.observed_at)
    is_kept = is_named & has_time[owners]
    n_records = np.zeros(len(owners), np.int64)
    is_empty = np.bincount(owners[is_named], minlength=len(has_time)) == 0
    if not lists.is_attached:
        load.pass_over(when_empty, int(is_empty.sum()))
        load.reject(lists.record_numbers[~is_empty & ~has_time], "no readable time")
        n_records[np.flatnonzero(is_kept)[np.unique(owners[is_kept], return_index=True)[1]]] = 1
    if not (is_kept if lists.is_attached else is_named).all():
        load.note(f"Some entries for {table} lack a readable time or {required} and were left out.")
    columns |= {
        "record_number": lists.record_numbers[owners],
        "device_id": lists.device_ids[owners],
        "observed_at": lists.observed_at[owners],
    }
    load.write(table, columns, n_records=n_records, where=is_kept)


def _mac_address(written: str) -> str | None:
    """Google writes the 48 bits as a decimal number."""
    if re.fullmatch(r"[0-9]{1,15}", written) and int(written) < 1 << 48:
        return int(written).to_bytes(6).hex(":")
    return written.lower() if re.fullmatch(r"(?i)([0-9a-f]{2}:){5}[0-9a-f]{2}", written) else None
