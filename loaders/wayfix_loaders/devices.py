"""Which device and subject the rows of a load belong to."""

import bisect
import itertools
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders import limits
from wayfix_loaders.errors import BadInput
from wayfix_loaders.options import DEFAULT_SUBJECT, LoadOptions

Query = Callable[..., list[tuple[Any, ...]]]
Naming = tuple[str, str | None]  # a device's name, and its subject's if that is stated


class Devices:
    """Finds or creates devices. A device keeps its subject and reference status until its last load is removed."""

    def __init__(self, query: Query, options: LoadOptions, file_stem: str, export: str | None) -> None:
        self._query = query
        self._options = options
        self._file_stem = plain_name(file_stem)
        self._export = export
        self._ids: dict[Naming, int] = {}
        self._subject_ids: dict[int, int] = {}
        self._name_in_file: str | None = None
        self._names: dict[int, str] = {}
        # The name made up for rows that name no device, if one was needed.
        self.made_up_name: str | None = None

    def default(self) -> int:
        """The device of rows that name none: --device, else a new one named after the file."""
        return self.named(self._default_name())

    def named(self, name: str, *, subject: str | None = None, tag: str | None = None, is_truth: bool = False) -> int:
        """The device of exactly this name. `is_truth` makes it a reference even without --reference."""
        return self._all_named([(name, subject)], tag, is_truth)[0]

    def of_rows(self, names: pa.Array | None, subjects: pa.Array | None = None) -> np.ndarray | int:
        """The device of each row from a file's own columns. --device renames the device of a file that has one."""
        if names is None and subjects is None:
            return self.default()
        names = pa.nulls(len(subjects or ()), pa.string()) if names is None else names
        subjects = pa.nulls(len(names), pa.string()) if subjects is None else subjects
        distinct_names, distinct_subjects = (
            pc.dictionary_encode(names, "encode"),
            pc.dictionary_encode(subjects, "encode"),
        )
        n_subjects = len(distinct_subjects.dictionary)
        pairs = distinct_names.indices.to_numpy().astype(np.int64) * n_subjects + distinct_subjects.indices.to_numpy()
        distinct_pairs = pc.dictionary_encode(pa.array(pairs))
        name_texts, subject_texts = distinct_names.dictionary.to_pylist(), distinct_subjects.dictionary.to_pylist()
        ids = self._all_named(
            self._naming_of_row(name_texts[pair // n_subjects], subject_texts[pair % n_subjects])
            for pair in distinct_pairs.dictionary.to_pylist()
        )
        return np.array(ids, np.int32)[distinct_pairs.indices.to_numpy()]

    def tagged(self, tag: str | None, *, is_only_tag: bool) -> int:
        """The device for one of Google's tags. It is named by its tag, by --device, or by both if there are several."""
        chosen = self._options.device
        if chosen is None:
            return self.default() if tag is None else self.named(tag, tag=tag)
        if is_only_tag or self._query("select 1 from raw.devices where device = %s and device_tag = %s", chosen, tag):
            return self.named(chosen, tag=tag)
        return self.named(f"{chosen}-{tag or 'untagged'}", tag=tag)

    def subject_ids(self, subjects: Iterable[str]) -> list[int]:
        """Creates those that are new."""
        names = [plain_name(subject) for subject in subjects]
        for name in names:
            _check_name("subject", name)
        ids: dict[str, int] = {}
        ids.update(self._query("select subject, subject_id from raw.subjects where subject = any(%s)", names))
        if new := [name for name in dict.fromkeys(names) if name not in ids]:
            create = "insert into raw.subjects (subject) select unnest(%s::text[]) returning subject, subject_id"
            ids.update(self._query(create, new))
        return [ids[name] for name in names]

    def subjects_of(self, device_ids: Any) -> np.ndarray | int:
        if np.ndim(device_ids) == 0:
            return self._subject_ids[int(device_ids)]
        known = np.array(sorted(self._subject_ids.items()), np.int32).reshape(-1, 2)
        return known[np.searchsorted(known[:, 0], np.asarray(device_ids)), 1]

    @property
    def names(self) -> list[str]:
        return list(self._names.values())

    def remove_empty(self, ids_with_rows: set[int | None]) -> None:
        """Forget devices that were named only by records that did not load."""
        for device_id in self._names.keys() - ids_with_rows:
            del self._names[device_id]
            self._query(
                "delete from raw.devices as d where device_id = %s"
                " and not exists (select from raw.load_contents as c where c.device_id = d.device_id)",
                device_id,
            )

    def _naming_of_row(self, name: str | None, subject: str | None) -> Naming:
        chosen = self._options.device
        if chosen and name:
            self._name_in_file = self._name_in_file or name
            if name != self._name_in_file:
                raise BadInput(f"names several devices ({self._name_in_file!r}, {name!r}), so leave out --device")
        return chosen or name or subject or self._default_name(), subject

    def free_name(self) -> str:
        """The file's name, or if a device has it, that name with a free number behind it."""

        def is_free(n: int) -> bool:
            return not self._query("select 1 from raw.devices where device = %s", numbered(n))

        def numbered(n: int) -> str:
            return f"{self._file_stem}-{n}" if n > 1 else self._file_stem

        # By doubling and halving, since a folder can hold thousands of files called track.gpx.
        free = next(2**power for power in itertools.count() if is_free(2**power))
        return numbered(bisect.bisect_left(range(free), True, free // 2 + 1, key=is_free))

    def _default_name(self) -> str:
        if self._options.device is None and self.made_up_name is None:
            self.made_up_name = self._export or self.free_name()
        return self._options.device or self.made_up_name or ""

    def _all_named(self, namings: Iterable[Naming], tag: str | None = None, is_truth: bool = False) -> list[int]:
        wanted = [(plain_name(name), subject) for name, subject in namings]
        if unknown := [naming for naming in dict.fromkeys(wanted) if naming not in self._ids]:
            self._find_or_create(unknown, tag, is_truth or self._options.is_reference)
        return [self._ids[naming] for naming in wanted]

    def _find_or_create(self, namings: list[Naming], tag: str | None, wants_reference: bool) -> None:
        """All at once, since a file can name a hundred thousand devices."""
        subjects = [self._stated_subject(subject) for _, subject in namings]
        first_subjects: dict[str, str] = {}
        for (name, _), subject in zip(namings, subjects, strict=True):
            _check_name("device", name)
            first_subjects.setdefault(name, subject or DEFAULT_SUBJECT)
        stored = self._stored(list(first_subjects))
        if new := {name: subject for name, subject in first_subjects.items() if name not in stored}:
            self._query(
                "insert into raw.devices (subject_id, device, is_reference)"
                " select unnest(%s::integer[]), unnest(%s::text[]), %s",
                *(self.subject_ids(new.values()), list(new), wants_reference),
            )
            stored |= self._stored(list(new))
        redo = "choose another name with --device, or `wayfix unload` its loads first"
        for naming, subject in zip(namings, subjects, strict=True):
            name, device_id, subject_id, known_subject, is_reference = stored[naming[0]]
            if subject not in (None, known_subject):
                raise BadInput(f"device {name!r} belongs to subject {known_subject!r}, not {subject!r}: {redo}")
            if is_reference != wants_reference:
                state = "a reference: add" if is_reference else "not a reference: leave out"
                raise BadInput(f"device {name!r} is {state} --reference, {redo}")
            self._ids[naming], self._names[device_id], self._subject_ids[device_id] = device_id, name, subject_id
        if tag:
            self._query(
                "update raw.devices set device_tag = %s where device = any(%s) and device_tag is null",
                tag,
                list(stored),
            )

    def _stated_subject(self, in_file: str | None) -> str | None:
        if in_file and self._options.subject not in (None, in_file):
            raise BadInput(f"names the subject {in_file!r}, but --subject says {self._options.subject!r}")
        return plain_name(in_file or self._options.subject or "") or None

    def _stored(self, names: list[str]) -> dict[str, tuple[Any, ...]]:
        found = self._query(
            "select device, device_id, subject_id, subject, is_reference"
            " from raw.devices join raw.subjects using (subject_id) where device = any(%s)",
            names,
        )
        return {row[0]: row for row in found}


def plain_name(name: str) -> str:
    """Names that look the same are the same, whichever way their accents and spaces are encoded."""
    return unicodedata.normalize("NFC", name).replace("\xa0", " ")


def _check_name(kind: str, name: str) -> None:
    if len(name) > limits.NAME_LENGTH or not name.replace("\u200d", "").isprintable():
        raise BadInput(f"the {kind} name {name[:40]!r} must be printable and {limits.NAME_LENGTH} characters at most")
