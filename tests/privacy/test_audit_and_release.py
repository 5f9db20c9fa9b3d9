"""Simulated drivers, from files to the audit, the report and releases."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pyproj import Geod

from wayfix.report.reader import Reader
from wayfix.report.sections import privacy
from wayfix.simulate.drivers import write_drivers
from wayfix.simulate.lives import CITY

AUDIT = ("build", "--select", "+marts.privacy")
N_DRIVERS = 12


def distances_m(points, lon, lat):
    return Geod(ellps="WGS84").inv(*points[["lon", "lat"]].to_numpy().T, *np.full((len(points), 2), (lon, lat)).T)[2]


@pytest.fixture(scope="module")
def drivers(new_case):
    with new_case() as case:
        case.files = write_drivers(case.workspace.folder("files"), N_DRIVERS, 8, 15, replace(CITY, radius_m=4000), 1)
        case.run("load", *case.files)
        case.run(*AUDIT)
        yield case


def released(drivers, folder, policy):
    drivers.run("release", folder, "--policy", policy)
    return pd.read_csv(folder / "fixes.csv"), json.loads((folder / "audit.json").read_text())


def test_the_three_good_finders_are_within_60_m(drivers):
    errors_m = dict(drivers.rows("select finder, median_error_m from analytics.home_finder_scores"))
    assert max(errors_m[finder] for finder in ("last_destination", "weighted_median", "largest_cluster")) <= 60
    assert errors_m["best_time"] > 200


def test_errors_and_addresses_are_those_that_a_plain_search_gives(drivers):
    homes, addresses = pd.read_csv(drivers.files[1], index_col="subject"), pd.read_csv(drivers.files[2])
    guesses = drivers.rows("select * from analytics.home_guesses")
    assert len(guesses) == 4 * N_DRIVERS
    for guess in guesses:
        home = homes.loc[guess.subject]
        apart_m = distances_m(addresses, guess.lon, guess.lat)
        nearest = addresses.iloc[apart_m.argmin()]
        assert guess.error_m == pytest.approx(
            Geod(ellps="WGS84").inv(guess.lon, guess.lat, home.home_lon, home.home_lat)[2]
        )
        assert (guess.address, guess.households) == (
            (nearest.address, nearest.households) if apart_m.min() < 250 else (None, None)
        )
        assert guess.is_right_address == (
            apart_m.min() < 250 and (nearest.lon, nearest.lat) == (home.home_lon, home.home_lat)
        )


def test_the_sweep_starts_from_the_audit_and_falls_to_nothing(drivers):
    figures = "finder, median_error_m::int, found_share::real, right_address_share::real"
    assert drivers.rows(f"select {figures} from analytics.home_finder_scores order by 1") == drivers.rows(
        f"select {figures} from analytics.privacy_tradeoffs where defence = 'none' and finder <> 'any' order by 1"
    )
    swept = {
        (row.defence, row.strength): row
        for row in drivers.rows("select * from analytics.privacy_tradeoffs where finder = 'any'")
    }
    plain = swept["none", 0]
    assert (plain.trip_length_error, plain.flows_kept_share, plain.places_kept_share) == (0, 1, 1)
    assert plain.found_share > 0.9
    for strong in [("gaussian_noise", 5000), ("laplace_noise", 5000), ("grid", 5000), ("cloak", 1000)]:
        assert swept[strong].found_share <= 1 / N_DRIVERS
        assert swept[strong].flows_kept_share < 0.6
    assert swept["mix_zones", 20].linked_share < 0.9
    assert swept["k_anonymity", 20].fixes_kept_share == 0


def test_the_report_has_a_chart_for_each_defence(drivers):
    content = privacy.content(Reader(drivers.connection))
    assert len(content["sweep"]["charts"]) == drivers.value(
        "select count(distinct defence) from analytics.privacy_tradeoffs where defence <> 'none'"
    )


def test_a_release_holds_no_name_and_nothing_near_a_home(drivers, tmp_path):
    fixes, audit = released(drivers, tmp_path / "one", "research")
    assert list(fixes) == ["device", "time", "lat", "lon", "accuracy_m"]
    assert fixes["time"].str.endswith(":00Z").all()
    assert fixes.equals(fixes.sort_values(["device", "time"]))
    assert audit["fixes_kept_share"] == pytest.approx(len(fixes) / len(pd.read_csv(drivers.files[0])), abs=0.001)
    for path in (tmp_path / "one").iterdir():
        assert not any(word in path.read_text() for word in ("motorist", str(drivers.workspace.home), "median_error"))
        assert path.stat().st_mode & 0o077 == 0
    for home in pd.read_csv(drivers.files[1]).itertuples():
        own = fixes[fixes["device"] == drivers.value("select wayfix.pseudonym(%s, 'research')", home.subject)]
        assert distances_m(own, home.home_lon, home.home_lat).min() > 1000 - 250 - 180
    assert released(drivers, tmp_path / "two", "research")[0].equals(fixes)


def test_a_pseudonymous_release_keeps_every_fix_and_loads_again(drivers, case, tmp_path):
    fixes, audit = released(drivers, tmp_path / "out", "pseudonymous")
    original = pd.read_csv(drivers.files[0])
    assert np.sort(fixes["lat"]) == pytest.approx(np.sort(original["lat"]), abs=6e-7)
    assert audit["home_finders"]["any"]["found_share"] > 0.9
    case.run("load", tmp_path / "out/fixes.csv")
    assert case.row("select count(*), count(distinct device_id) as n from raw.fixes") == (len(original), N_DRIVERS)


def test_a_public_release_has_five_in_every_cell_and_links_no_two_hours(drivers, tmp_path):
    fixes, _ = released(drivers, tmp_path / "out", "public")
    assert fixes.groupby(["time", "lat", "lon", "accuracy_m"])["device"].nunique().min() >= 5
    assert fixes.groupby("device")["time"].nunique().max() == 1


def test_a_cloak_stays_when_the_home_is_corrected(drivers):
    with drivers.connection.transaction(force_rollback=True):
        before = drivers.rows("select * from wayfix.released_fixes('research')")
        drivers.connection.execute("update raw.subject_details set home_lat = home_lat + 0.0005")
        assert drivers.rows("select * from wayfix.released_fixes('research')") == before


def test_a_refused_release_writes_nothing(drivers, tmp_path):
    drivers.connection.execute(
        "insert into wayfix.release_policies (policy, gaussian_m, k) values ('weak', 10, null), ('vast', null, 99)"
    )
    for policy, message in [("weak", "can be found"), ("vast", "leaves no fix"), ("other", "must be one of")]:
        assert message in drivers.attempt("release", tmp_path / "out", "--policy", policy).stderr
    assert list(tmp_path.iterdir()) == []
    assert "already exists" in drivers.attempt("release", drivers.workspace.home, "--policy", "research").stderr


def test_a_sweep_lasts_until_the_data_changes_and_comes_back_on_request(drivers, tmp_path):
    n_swept = "select count(*) from analytics.privacy_tradeoffs"
    large = ("--vars", "{max_swept_fixes: 0}")
    drivers.run("build", "--select", "int_defences_swept", "privacy_tradeoffs", *large)
    assert drivers.value(n_swept) > 0
    drivers.run("unload", drivers.files[2])
    assert "wayfix build" in drivers.attempt("release", tmp_path / "out", "--policy", "research").stderr
    drivers.run(*AUDIT, *large)
    assert drivers.value(n_swept) == 0
    assert "gaussian_noise" in drivers.run("audit").stdout
    assert drivers.value("select value from analytics.settings where setting = 'max_swept_fixes'") == "0"
    drivers.run("report", "-o", tmp_path / "report.html")
    assert "Planar Laplace noise" in (tmp_path / "report.html").read_text()
