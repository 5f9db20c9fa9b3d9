"""Fingerprints of source files, by which the command and the server know that they run the same code."""

import hashlib
from functools import cache
from pathlib import Path


def files_fingerprint(folder: Path, *patterns: str) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        digest.update(path.relative_to(folder).as_posix().encode() + b"\0" + path.read_bytes() + b"\0")
    return digest.hexdigest()[:16]


@cache
def fingerprint() -> str:
    return files_fingerprint(Path(__file__).parent, "**/*.py")
