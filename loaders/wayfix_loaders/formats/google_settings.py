"""Takeout's Settings.json: the names of the account's devices, and the switches that explain gaps."""

from typing import Any

import pyarrow as pa

from wayfix_loaders import takeout
from wayfix_loaders.google.fields import dig, has_key, text, truth, whole_number
from wayfix_loaders.json_stream import top_level_values
from wayfix_loaders.load import Load
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source
from wayfix_loaders.values.times import TimeReader


def _read(load: Load, source: Source) -> None:
    devices: list[Any] = []
    account: dict[str | None, Any] = {}
    for key, run in top_level_values(source):
        if key == "deviceSettings":
            devices += run
        else:
            account[key] = next(iter(run), None)
    # The account's switches matter even when it lists no device.
    devices = devices or [{}]

    def texts(*keys: str) -> list[str | None]:
        return [text(dig(device, *keys)) for device in devices]

    columns = {
        "record_number": load.count_read(len(devices)),
        "device_tag": texts("deviceTag"),
        "name": texts("devicePrettyName"),
        "platform": [platform and platform.lower() for platform in texts("platformType")],
        "manufacturer": texts("deviceSpec", "manufacturer"),
        "model": texts("deviceSpec", "model"),
        "created_at": TimeReader(load.options).read(pa.array(texts("deviceCreationTime"), pa.string())).at,
        "is_reporting": [truth(dig(device, "reportingEnabled")) for device in devices],
        "is_history_enabled": truth(account.get("historyEnabled", account.get("timelineEnabled"))),
        "retention_days": whole_number(account.get("retentionWindowDays"), 1, 100_000),
    }
    load.write("device_settings", columns)
    for tag, name, model in zip(
        texts("deviceTag"), texts("devicePrettyName"), texts("deviceSpec", "model"), strict=True
    ):
        if tag and (name or model):
            load.note(f"Device {tag} is {name or model}.")
    if columns["is_history_enabled"] is False:
        load.note("The history was switched off at the time of export.")
    if columns["retention_days"]:
        load.note(f"The account deletes history after {columns['retention_days']} days.")
    load.note("Settings hold no positions.")


FORMATS = [Format(takeout.SETTINGS_FORMAT, lambda source: has_key(source, "deviceSettings"), _read, order=35)]
