"""Finds the sentences in a block of bytes, whatever lies between them, and reads their fields as columns."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from wayfix_loaders.values.numbers import plain_numbers

_HEX = np.full(256, -256, np.int16)
for _digit in "0123456789abcdefABCDEF":
    _HEX[ord(_digit)] = int(_digit, 16)
_LOOK_AHEAD = 16


def _code(name: bytes) -> int:
    return int.from_bytes(name)


@dataclass
class Sentences:
    characters: np.ndarray
    # Positions of the commas and of the * or line end that closes a sentence.
    separators: np.ndarray
    line_numbers: np.ndarray
    starts: np.ndarray
    first_separators: np.ndarray
    n_fields: np.ndarray
    types: np.ndarray
    has_checksum: np.ndarray
    is_checksum_right: np.ndarray
    ends_its_line: np.ndarray

    def of_type(self, name: str) -> np.ndarray:
        """A mask for a type such as GGA, of any talker. UBX stands for PUBX,00."""
        return self.types == _code(name.encode())

    def bounds(self, rows: np.ndarray, field: int) -> tuple[np.ndarray, np.ndarray]:
        """Where a field, counted from 1, starts and ends. One that a sentence lacks is empty."""
        before = self.first_separators[rows] + np.minimum(field, self.n_fields[rows]) - 1
        ends = self.separators[before + 1]
        return np.where(field <= self.n_fields[rows], self.separators[before] + 1, ends), ends

    def letters(self, rows: np.ndarray, field: int) -> np.ndarray:
        """A field's first character, as bytes of length 1, or b"" if it is empty."""
        starts, ends = self.bounds(rows, field)
        return np.where(ends > starts, self.characters[starts], 0).astype(np.uint8).view("S1")

    def texts(self, rows: np.ndarray, field: int) -> pa.Array:
        starts, ends = self.bounds(rows, field)
        offsets = np.append(np.column_stack([starts, ends]).ravel(), len(self.characters)).astype(np.int32)
        # The fields and the stretches between them, as one array over the block itself.
        pieces = pa.Array.from_buffers(
            pa.string(), 2 * len(rows), [None, pa.py_buffer(offsets), pa.py_buffer(self.characters)]
        )
        return pieces.take(pa.array(np.arange(0, 2 * len(rows), 2), mask=ends == starts))

    def numbers(self, rows: np.ndarray, field: int) -> np.ndarray:
        return plain_numbers(self.texts(rows, field))


def find_sentences(block: bytes, first_line: int) -> Sentences:
    raw = np.frombuffer(block + bytes(_LOOK_AHEAD), np.uint8)
    line_ends = np.flatnonzero(raw == ord("\n"))
    starts = np.flatnonzero(raw == ord("$"))
    name = raw[starts[:, None] + np.arange(1, 9)]
    is_letter = (name >= ord("A")) & (name <= ord("Z"))
    is_standard = is_letter[:, :5].all(axis=1) & (name[:, 5] == ord(",")) & (name[:, 0] != ord("P"))
    is_proprietary = is_letter[:, :4].all(axis=1) & (name[:, 0] == ord("P"))
    lines = np.searchsorted(line_ends, starts)
    line_starts = np.append(0, line_ends + 1)[lines]
    # Binary frames hold line ends and # too, but a comment is text all the way to the sentence.
    binary = np.flatnonzero((raw > 126) | ((raw < 32) & (raw != ord("\n")) & (raw != ord("\t"))))
    is_comment = (raw[line_starts] == ord("#")) & (binary[np.searchsorted(binary, line_starts)] > starts)
    is_sentence = (is_standard | is_proprietary) & ~is_comment
    types = np.where(is_standard, name[:, 2:5].astype(np.int64) @ [1 << 16, 1 << 8, 1], 0)
    types[(name == np.frombuffer(b"PUBX,00,", np.uint8)).all(axis=1)] = _code(b"UBX")

    is_stop = (raw == ord("*")) | (raw == ord("$")) | (raw == ord("\n"))
    is_stop[binary] = True
    starts, stops = starts[is_sentence], np.flatnonzero(is_stop)
    ends = stops[np.searchsorted(stops, starts, side="right")]
    separators = np.flatnonzero(is_stop | (raw == ord(",")))
    first_separators = np.searchsorted(separators, starts, side="right")
    checksums = np.bitwise_xor.reduceat(raw, np.column_stack([starts + 1, ends]).ravel())[::2]
    return Sentences(
        characters=raw,
        separators=separators,
        line_numbers=first_line + lines[is_sentence],
        starts=starts,
        first_separators=first_separators,
        n_fields=np.searchsorted(separators, ends) - first_separators,
        types=types[is_sentence],
        has_checksum=raw[ends] == ord("*"),
        is_checksum_right=_HEX[raw[ends + 1]] * 16 + _HEX[raw[ends + 2]] == checksums,
        ends_its_line=raw[ends] == ord("\n"),
    )
