import bz2
import gzip
import hashlib
import lzma
import zipfile

import pytest

from tests.loading.files import CSV, SETTINGS, gpx, month, point, record, records, tarred, zipped
from wayfix_loaders import BadInput, limits

HISTORY = "Takeout/Historique des positions"
RECORDS = records(record(deviceTag=-7), record(1, deviceTag=-7))
PART = "takeout-20250119T182257Z-00{}.zip"


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, bz2.compress])
def test_compressed_files(loader, compress):
    assert loader.load("a.dat", compress(CSV.encode())).n_loaded == 2
    assert "damaged or cut off" in loader.refusal("b.dat", compress(CSV.encode() * 9)[:-6])


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_takeout_with_translated_folders(loader, pack):
    members = {
        f"{HISTORY}/Paramètres.json": SETTINGS,
        f"{HISTORY}/Enregistrements.json": RECORDS,
        f"{HISTORY}/Sémantique/2022/2022_MAI.json": month(5),
        f"{HISTORY}/Sémantique/2022/2022_JUIN.json": month(6),
        "Takeout/Chrome/Settings.json": '{"theme": 1}',
        "__MACOSX/Takeout/._Records.json": "litter",
    }
    content = pack(members)
    outcomes = loader.load_all("export.bin", content)
    assert [outcome.format for outcome in outcomes] == [
        "google_settings",
        "google_records",
        *["google_semantic"] * 2,
        None,
    ]
    assert loader.row("select count(*) as n, count(distinct device_id) from raw.provider_visits") == (2, 1)
    assert loader.row("select member, sha256, archive_sha256 from raw.loads where format = 'google_records'") == (
        f"{HISTORY}/Enregistrements.json",
        hashlib.sha256(RECORDS.encode()).hexdigest(),
        hashlib.sha256(content).hexdigest(),
    )
    assert {outcome.status for outcome in loader.load_all("export.bin")} == {"already loaded", "skipped"}


def write_parts(loader, last):
    loader.write(f"parts/{PART.format(1)}", zipped({"Takeout/Mail/all.mbox": "From nobody"}))
    loader.write(f"parts/{PART.format(2)}", zipped({f"{HISTORY}/Semantic/2022/2022_MAY.json": month(5)}))
    loader.write(f"parts/{PART.format(3)}", zipped({f"{HISTORY}/Semantic/2022/2022_JUNE.json": last}))


def test_the_parts_of_a_takeout_are_one_export(loader):
    write_parts(loader, month(6))
    loader.load_all("parts")
    assert loader.row("select count(*) as n, count(distinct device_id) from raw.provider_visits") == (2, 1)


def test_a_bad_history_file_refuses_all_parts(loader):
    write_parts(loader, month(6)[:-5])
    assert "2022_JUNE.json: the JSON ends early" in loader.refusal("parts")


def test_a_missing_part_is_pointed_out(loader):
    write_parts(loader, month(6))
    (loader.folder / "parts" / PART.format(2)).unlink()
    assert "Part 2 of this Takeout is missing" in str(loader.load_all("parts")[-1])


def test_a_takeout_without_history_says_what_to_export(loader):
    members = {"Takeout/Tijdlijn/Settings.json": SETTINGS, "Takeout/Tijdlijn/Encrypted Backups.txt": "You have backups"}
    assert "holds no location history. Google now keeps the history on the phone" in loader.refusal(
        "t.zip", zipped(members)
    )


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_faults_in_other_products_do_not_keep_the_history_out(loader, pack):
    drive = {
        "Takeout/Drive/local.csv": CSV.replace("Z", ""),
        "Takeout/Drive/tracks.zip": zipped({"b.gpx": gpx(point())[:-9]}),
        "Takeout/Drive/cut.gz": gzip.compress(CSV.encode())[:-9],
    }
    outcomes = loader.load_all("t.bin", pack(drive | {f"{HISTORY}/Records.json": RECORDS}))
    assert [outcome.status for outcome in outcomes] == ["skipped"] * 3 + ["loaded"]
    assert "--timezone" in str(outcomes[0])
    assert loader.column("device") == ["-7", "-7"]


def test_damage_to_the_archive_itself_refuses_it(loader):
    members = {"Takeout/a.json": RECORDS, "Takeout/b.csv": CSV + "\n" * 300_000}
    assert "damaged" in loader.refusal("a.zip", zipped(members, zipfile.ZIP_STORED).replace(b"-33.8688", b"-34.8688"))
    assert "damaged" in loader.refusal("b.tgz", tarred(members)[:-4])
    assert "damaged" in loader.refusal("c.zip", zipped(members)[:-30])


def test_an_unpacked_takeout_without_history_says_so_too(loader):
    loader.write("Takeout/Tijdlijn/Settings.json", SETTINGS)
    with pytest.raises(BadInput, match=r"holds no location history.*Only its Settings were loaded"):
        loader.load_all("Takeout")


def test_members_are_never_unpacked(loader):
    loader.load("inner/a.tgz", tarred({"../escaped.csv": CSV}))
    assert [path.name for path in loader.folder.rglob("*")] == ["inner", "a.tgz"]


def test_limit_of_nesting(loader):
    content = CSV
    for _ in range(limits.ARCHIVE_DEPTH):
        content = zipped({"inner": content})
    assert "nested past the limit" in loader.refusal("deep.zip", zipped({"inner": content}))
    assert loader.load("allowed.zip", content).n_loaded == 2


@pytest.mark.parametrize(
    "pack",
    [lambda data: zipped({"a": data}), lambda data: tarred({"a": data}), gzip.compress],
    ids=["zip", "tgz", "gz"],
)
def test_limit_of_expansion(loader, monkeypatch, pack):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED_EXPANSION_BYTES", limits.MIB)
    assert "expands past the limit" in loader.refusal("a.bin", pack(CSV.encode() + b"\n" * 3 * limits.MIB))


def test_limit_of_members(loader, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 2)
    assert "limit of 2 files" in loader.refusal("a.zip", zipped({"a": CSV, "b": "", "c": ""}))


def test_limits_of_records(loader, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", limits.MIB)
    long_text = "x" * 4 * limits.MIB
    assert "record past the limit" in loader.refusal("a.json", records(record(placeId=long_text)))
    assert "line 4 is past the limit" in loader.refusal("a.csv", CSV + long_text)
    assert "nested past the limit" in loader.refusal(
        "b.json", records(record(a="here")).replace('"here"', "[" * 99 + "]" * 99)
    )
    assert "limit of 4,096 columns" in loader.refusal("b.csv", "time,lat,lon" + ",x" * 5000)
