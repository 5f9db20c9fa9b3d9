"""The Timeline as phones export it (Android and iOS), and Takeout's Timeline Edits."""

import re

from wayfix_loaders import takeout
from wayfix_loaders.google.collector import Collector
from wayfix_loaders.google.fields import dig, has_key, has_one_tag, items, text
from wayfix_loaders.json_stream import top_level_values
from wayfix_loaders.load import Load
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source


def _is_android(source: Source) -> bool:
    return has_key(source, "semanticSegments", "rawSignals", "userLocationProfile")


def _is_ios(source: Source) -> bool:
    head = source.head_text
    has_segments = re.search(r'"(visit|activity|timelinePath|timelineMemory)"\s*:\s*[\[{]', head) is not None
    return re.match(r"\s*\[\s*\{", head) is not None and '"startTime"' in head and has_segments


def _read_phone_export(load: Load, source: Source) -> None:
    collector = Collector(load)
    device_id = load.devices.default()
    for key, run in top_level_values(source):
        for entry in run:
            if key in ("semanticSegments", None):
                collector.add_segment(device_id, entry)
            elif key == "rawSignals":
                collector.add_signal(device_id, entry)
            elif key == "userLocationProfile":
                for _ in items(entry, "frequentPlaces"):
                    collector.add_unknown("a frequent place of the profile")
            else:
                collector.add_unknown("an entry under an unknown key")
        collector.write()
    collector.write(is_last=True)
    if not collector.has_radii:
        load.note(takeout.NO_RADII)


def _read_edits(load: Load, source: Source) -> None:
    collector = Collector(load)
    is_only_tag = load.options.device is None or has_one_tag(source, "deviceId")
    for key, run in top_level_values(source):
        for edit in run:
            tag = text(dig(edit, "deviceId"))
            signal = dig(edit, "rawSignal", "signal")
            inferred, edited = dig(edit, "inferredSemanticSegment"), dig(edit, "userEditedSemanticSegment")
            if key != "timelineEdits" or not (signal or inferred or edited):
                collector.add_unknown("an aggregate or other entry without positions of its own")
                continue
            device_id = load.devices.tagged(None if tag == "0" else tag, is_only_tag=is_only_tag)
            if signal:
                collector.add_signal(device_id, signal)
            if inferred:
                collector.add_segment(device_id, inferred)
            if edited:
                collector.add_segment(device_id, edited, is_user_edited=True)
        collector.write()
    collector.write(is_last=True)
    load.note(f"Timeline Edits covers a short period only and is not the history. {takeout.EXPORT_ON_PHONE}.")


FORMATS = [
    Format("google_android", _is_android, _read_phone_export, order=30),
    Format("google_ios", _is_ios, _read_phone_export, order=30),
    Format("google_edits", lambda source: has_key(source, "timelineEdits"), _read_edits, order=29),
]
