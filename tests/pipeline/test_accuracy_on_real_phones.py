import pandas as pd
import pytest

from wayfix.simulate import writers


def assert_expected_table(case, folder):
    case.run("build", "--select", "+accuracy_by_configuration")
    found = pd.DataFrame(case.rows("select * from analytics.accuracy_by_configuration order by configuration"))
    expected = pd.read_csv(folder / "expected.csv")
    assert found[["configuration", "n_fixes"]].values.tolist() == expected[["configuration", "n_fixes"]].values.tolist()
    assert found["hit_rate"].tolist() == pytest.approx(expected["hit_rate"].tolist(), abs=0.001)
    for distance in ("median_accuracy_m", "median_error_m", "rms_error_m"):
        assert found[distance].tolist() == pytest.approx(expected[distance].tolist(), rel=0.005)


def test_mobilitynet(case, shared):
    folder = shared / "data/mobilitynet"
    case.run("load", folder / "fixes.csv.gz", folder / "logbook.csv")
    case.run("load", folder / "reference.csv.gz", "--reference")
    assert_expected_table(case, folder)


def test_mobilitynet_as_records_gpx_and_xlsx(case, shared, tmp_path):
    folder = shared / "data/mobilitynet"
    for device, fixes in pd.read_csv(folder / "fixes.csv.gz", parse_dates=["time"]).groupby("device"):
        writers.write_records(tmp_path / "Records.json", fixes.assign(source="unknown"))
        case.run("load", tmp_path / "Records.json", "--device", device)
    writers.write_gpx(tmp_path / "reference.gpx", [pd.read_csv(folder / "reference.csv.gz", parse_dates=["time"])])
    case.run("load", tmp_path / "reference.gpx", "--reference")
    logbook = pd.read_csv(folder / "logbook.csv", parse_dates=["start", "end"])
    for column in ("start", "end"):
        logbook[column] = logbook[column].dt.tz_localize(None)
    logbook.to_excel(tmp_path / "logbook.xlsx", index=False)
    case.run("load", tmp_path / "logbook.xlsx", "--timezone", "UTC")
    assert_expected_table(case, folder)


def test_decimeter(case, shared):
    folder = shared / "data/decimeter"
    for phone in ("Pixel4", "Pixel4XLModded"):
        case.run("load", folder / f"{phone}_chipset.nmea.xz", "--subject", phone)
        case.run("load", folder / f"SPAN_{phone}_10Hz.nmea.xz", "--subject", phone, "--reference")
    case.run("build", "--select", "+accuracy_by_configuration")
    medians = case.rows(
        "select subject, percentile_cont(0.5) within group (order by error_m) from analytics.fix_errors group by 1"
    )
    assert dict(medians) == pytest.approx({"Pixel4": 0.8, "Pixel4XLModded": 1.8}, abs=0.05)
    assert case.value("select hit_rate from analytics.accuracy_by_configuration") is None
