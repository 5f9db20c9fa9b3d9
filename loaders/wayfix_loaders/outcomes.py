"""What became of each file."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal


@dataclass
class Outcome:
    file: str
    status: Literal["loaded", "already loaded", "skipped"]
    load_id: int | None = None
    format: str | None = None
    n_read: int = 0
    n_loaded: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    first_rejected: dict[str, int] = field(default_factory=dict)
    unused: Counter[str] = field(default_factory=Counter)
    flagged: Counter[str] = field(default_factory=Counter)
    rows: Counter[str] = field(default_factory=Counter)
    devices: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if self.status == "skipped":
            return f"{self.file}: skipped: {'; '.join(self.notes)}"
        if self.status == "already loaded":
            return f"{self.file}: already loaded as load {self.load_id}; nothing changed"
        rows = ", ".join(f"{count:,} {table.replace('_', ' ')}" for table, count in self.rows.items())
        devices = f"{len(self.devices)} devices" if len(self.devices) > 6 else ", ".join(self.devices)
        lines = [
            f"{self.file}: load {self.load_id}, {self.format}: {rows}" + (f" of {devices}" if devices else ""),
            f"{self.n_read:,} records read = {self.n_loaded:,} loaded + {self.rejected.total():,} rejected"
            f" + {self.unused.total():,} unused",
            *(
                f"rejected {n:,}: {why} (first at record {self.first_rejected[why]})"
                for why, n in self.rejected.most_common()
            ),
            *(f"unused {count:,}: {reason}" for reason, count in self.unused.most_common(5)),
            *(f"flagged {count:,}: {flag}" for flag, count in self.flagged.most_common()),
            *self.notes,
        ]
        return "\n  ".join(lines)
