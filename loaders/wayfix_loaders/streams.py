"""Byte streams: decompressed within limits, and made seekable on demand."""

import bz2
import gzip
import io
import lzma
import re
import tempfile
from collections.abc import Callable
from typing import IO, Any

from wayfix_loaders import limits
from wayfix_loaders.errors import BadInput

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
}


def decompressor(head: bytes) -> Callable[[Any], Any] | None:
    return next((opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, head)), None)


def check_expansion(expanded_bytes: int, stored_bytes: int) -> None:
    if expanded_bytes > max(limits.ALWAYS_ALLOWED_EXPANSION_BYTES, limits.EXPANSION_RATIO * stored_bytes):
        raise BadInput(
            f"expands past the limit of {limits.EXPANSION_RATIO} times its size; if you trust it, unpack it yourself"
        )


class Metered(io.RawIOBase):
    """Tells `on_read` after each read how many bytes have passed so far."""

    def __init__(self, stream: IO[bytes], on_read: Callable[[int], None]) -> None:
        self._stream = stream
        self._on_read = on_read
        self.n_bytes = 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return self.readall()
        data = self._stream.read(size)
        self.n_bytes += len(data)
        self._on_read(self.n_bytes)
        return data


class Spool:
    """Keeps what has been read of a one-way stream in a nameless file, so that it can be read again."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._kept = tempfile.SpooledTemporaryFile(max_size=8 * limits.MIB)  # noqa: SIM115
        self._size = 0

    def fill(self, size: float = float("inf")) -> int:
        self._kept.seek(self._size)
        while self._size < size and (data := self._stream.read(limits.MIB)):
            self._size += self._kept.write(data)
        return self._size

    def read(self, start: int, size: int) -> bytes:
        self.fill(start + size)
        self._kept.seek(start)
        return self._kept.read(size)

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_SpoolReader(self))

    def close(self) -> None:
        self._kept.close()


class _SpoolReader(io.RawIOBase):
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = self._spool.fill() if whence == io.SEEK_END else self._position if whence == io.SEEK_CUR else 0
        if origin + offset < 0:
            raise OSError("seek before the start of the file")
        self._position = origin + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._spool.read(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
