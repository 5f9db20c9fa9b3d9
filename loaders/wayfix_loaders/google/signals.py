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

    def columns(self, rows: np.ndarray) -> dict[str, Any]:
        return {
            "record_number": self.record_numbers[rows],
            "device_id": self.device_ids[rows],
            "observed_at": self.observed_at[rows],
        }


def write_scans(load: Load, scans: Lists, macs: pa.Array, rssi_dbm: np.ndarray, frequency_mhz: np.ndarray) -> None:
    transmitters = map_distinct(macs, _mac_address, pa.string())
    is_kept, owners, starts = _sound_entries(load, scans, transmitters, "Wi-Fi scan")
    n_records = np.zeros(len(owners), np.int64)
    n_records[starts] = not scans.is_attached
    columns = {
        "scan_id": load.new_ids("scan_id", len(scans.lengths))[owners],
        "transmitter": transmitters.filter(is_kept),
        "rssi_dbm": np.where((rssi_dbm < 0) & (rssi_dbm > -200), rssi_dbm, np.nan)[is_kept],
        "frequency_mhz": np.where((frequency_mhz > 0) & (frequency_mhz < 1e6), np.rint(frequency_mhz), np.nan)[is_kept],
    }
    load.write("wifi_observations", scans.columns(owners) | columns, n_records=n_records)


def write_activities(load: Load, records: Lists, names: pa.Array, confidences: np.ndarray) -> None:
    names = map_distinct(names, fields.enum, pa.string())
    is_kept, owners, starts = _sound_entries(load, records, names, "activity record")
    if not len(owners):
        return
    names, confidences = names.filter(is_kept), confidences[is_kept]
    confidences = np.where((confidences >= 0) & (confidences <= 1), confidences, np.nan)
    offsets, scores = np.append(starts, len(owners)), np.nan_to_num(confidences, nan=-1)
    best = np.flatnonzero(scores == np.repeat(np.maximum.reduceat(scores, starts), np.diff(offsets)))
    likeliest = best[np.searchsorted(best, starts)]
    columns = {
        "activity": names.take(likeliest),
        "confidence": confidences[likeliest],
        "activities": pa.ListArray.from_arrays(offsets, names),
        "confidences": pa.ListArray.from_arrays(offsets, pa.array(confidences, from_pandas=True)),
    }
    load.write("activity_records", records.columns(owners[starts]) | columns, n_records=int(not records.is_attached))


def _sound_entries(load: Load, lists: Lists, names: pa.Array, kind: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which entries have a name and a time; then, among those, the list of each and where each list starts."""
    owners = np.repeat(np.arange(len(lists.lengths)), lists.lengths)
    is_named, has_time = mask(names.is_valid()), ~np.isnat(lists.observed_at)
    is_kept = is_named & has_time[owners]
    if not lists.is_attached:
        is_empty = np.bincount(owners[is_named], minlength=len(has_time)) == 0
        load.pass_over(f"an empty {kind}", int(is_empty.sum()))
        load.reject(lists.record_numbers[~is_empty & ~has_time], "no readable time")
    if not (is_kept if lists.is_attached else is_named).all():
        load.note(f"Entries of some {kind}s lack a readable time or name, and were left out.")
    return is_kept, owners[is_kept], np.flatnonzero(np.diff(owners[is_kept], prepend=-1))


def _mac_address(written: str) -> str | None:
    """Google writes the 48 bits as a decimal number."""
    if re.fullmatch(r"[0-9]{1,15}", written) and int(written) < 1 << 48:
        return int(written).to_bytes(6).hex(":")
    return written.lower() if re.fullmatch(r"(?i)([0-9a-f]{2}:){5}[0-9a-f]{2}", written) else None
