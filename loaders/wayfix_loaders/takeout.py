"""Google Takeout exports: their parts, and what to say when they hold no history."""

import re
import zlib
from collections.abc import Iterable
from lzma import LZMAError
from pathlib import Path

from wayfix_loaders.outcomes import Outcome
from wayfix_loaders.source import Source

SETTINGS_FORMAT = "google_settings"
EXPORT_ON_PHONE = (
    "Google now keeps the history on the phone, so export it there"
    " (Android: Settings > Location > Location services > Timeline; iOS: the settings of Google Maps)"
)
NO_RADII = (
    "This export has no measured fixes with a radius, so it gives no hit rates. Radii are in Records.json, and in the"
    " raw signals of an Android phone's own export, which cover about its last 30 days."
)

_HISTORY = re.compile(
    r'latitudeE7|"(timelineObjects|timelineEdits|deviceSettings|semanticSegments)"|<gx:Track|^\W*locations"'
)
_PART = re.compile(r"(takeout-\d{8}T\d{6}Z)(?:-\d+)*-(\d{1,3})\.(?:zip|tgz|tar\.gz)", re.IGNORECASE)


def group_parts(paths: Iterable[Path]) -> list[list[Path]]:
    """Each path alone, except that the parts of one export come together."""
    groups: dict[Path, list[Path]] = {}
    for path in dict.fromkeys(paths):
        groups.setdefault(path.with_name(part[1]) if (part := _PART.fullmatch(path.name)) else path, []).append(path)
    return list(groups.values())


def missing_parts(parts: list[Path]) -> list[str]:
    """A note for each gap in the numbers of an export's parts. Nothing tells whether the last part is there."""
    numbers = {int(part[2]) for path in parts if (part := _PART.fullmatch(path.name))}
    gaps = [number for number in range(1, max(numbers, default=0)) if number not in numbers]
    return [f"Part {', '.join(map(str, gaps))} of this Takeout is missing from this load."] if gaps else []


def export_of_month(source: Source) -> str:
    """The archive, parts or folder of year folders that a monthly file belongs to."""
    folder = source.location.parent
    if re.fullmatch(r"\d{4}", folder.name):
        return _PART.sub(r"\1", str(folder.parent))
    return _PART.sub(r"\1", str(source.location))


def is_of_other_product(member: Source) -> bool:
    """Whether a member of a Takeout is no part of the history. Folder names are translated, so content decides."""
    if not (member.member or "").removeprefix("./").startswith("Takeout/"):
        return False
    try:
        return _HISTORY.search(member.head_text[:10_000]) is None
    except (EOFError, LZMAError, OSError, zlib.error):
        return True


def lack_of_evidence(outcomes: list[Outcome]) -> str | None:
    """Why a folder or archive as a whole is of no use, if it is not."""
    if any(outcome.status != "skipped" and outcome.format != SETTINGS_FORMAT for outcome in outcomes):
        return None
    if any(
        outcome.format == SETTINGS_FORMAT or re.search(r"Takeout/|Encrypted Backups", outcome.file)
        for outcome in outcomes
    ):
        return f"this Takeout holds no location history. {EXPORT_ON_PHONE}"
    if not outcomes:
        return "holds no files"
    return f"none of its {len(outcomes):,} files can be loaded; {outcomes[0].file}: {outcomes[0].notes[0]}"
