"""The definitions, and the command against a mock of Metabase. browse_superset.py runs the real Superset."""

import copy
import socket

import psycopg
import pytest
import yaml
from click.testing import CliRunner

from tests.dashboards.mock_metabase import Metabase, native_sql
from wayfix.cli import main
from wayfix.dashboards.api import Api, Order
from wayfix.dashboards.definition import GRID_WIDTH, NOTICE, read_dashboards
from wayfix.dashboards.source import read_source
from wayfix.dashboards.superset import Bundle
from wayfix.errors import WayfixError
from wayfix.resources import DBT_PROJECT
from wayfix.workspace import Workspace

DASHBOARDS = read_dashboards()
TILES = "http://127.0.0.1/{z}/{x}/{y}.png"


def wayfix(workspace, *arguments, password="secret-1", typed=None):
    environment = {"WAYFIX_HOME": str(workspace.home), "WAYFIX_DATABASE_URL": "", "WAYFIX_METABASE_PASSWORD": password}
    return CliRunner().invoke(main, list(map(str, arguments)), env=environment, input=typed, catch_exceptions=False)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """On a server of its own, since the command opens that to TCP. Of four fixes 11 m off, three claim 20 m."""
    folder = tmp_path_factory.mktemp("dashboards")
    workspace = Workspace(folder / "case")
    times = [f"2024-03-04T10:00:0{second}Z" for second in range(4)]
    phone = [f"{time},52.0001,4,{radius},gps" for time, radius in zip(times, (20, 20, 20, 5), strict=True)]
    (folder / "phone.csv").write_text("\n".join(["time,lat,lon,accuracy_m,source", *phone]))
    (folder / "truth.csv").write_text("\n".join(["time,lat,lon", *(f"{time},52,4" for time in times)]))
    try:
        wayfix(workspace, "load", folder / "phone.csv", "--subject", "ann", "--device", "phone")
        wayfix(workspace, "load", folder / "truth.csv", "--subject", "ann", "--reference")
        with pytest.raises(WayfixError, match="run `wayfix build` first"):
            read_source(workspace)
        assert wayfix(workspace, "build").exit_code == 0
        yield workspace
    finally:
        workspace.server.stop()


@pytest.fixture
def metabase():
    with Metabase() as server:
        yield server
        server.shutdown()


def test_each_dashboard_is_an_exposure_of_its_views():
    exposures = yaml.safe_load((DBT_PROJECT / "models/reporting/_exposures.yml").read_text())["exposures"]
    assert {each["label"]: set(each["depends_on"]) for each in exposures} == {
        each.title: {f"ref('{view}')" for view in each.views} for each in DASHBOARDS.values()
    }


@pytest.mark.parametrize("dashboard", DASHBOARDS.values(), ids=DASHBOARDS)
def test_charts_fit_the_grid_under_the_notice(dashboard):
    first, *others = dashboard.rows()
    assert first == [NOTICE]
    assert [chart for row in others for chart in row] == dashboard.charts
    assert {sum(chart.width for chart in row) for row in others} == {GRID_WIDTH}
    assert len({chart.title for chart in dashboard.charts}) == len(dashboard.charts)


def test_metabase_gets_cards_that_its_login_can_run(workspace, metabase):
    installed = wayfix(workspace, "dashboards", "metabase", metabase.url, password="", typed="secret-1\n")
    assert installed.stdout.strip() == f"{metabase.url}/dashboard/1"
    assert (metabase.settings["anon-tracking-enabled"], metabase.settings["check-for-updates"]) == (False, False)
    details = metabase.objects["database"][1]["details"]
    assert details["user"].startswith("wayfix_dashboard_")
    assert details["password"] not in installed.output and "secret-1" not in installed.output

    cards = {card["name"]: card for card in metabase.objects["card"].values()}
    with psycopg.connect(**{key: details[key] for key in ("host", "port", "dbname", "user", "password")}) as login:

        def rows(name, **values):
            return login.execute(native_sql(cards[name], **values)).fetchall()

        for name, card in cards.items():
            columns = {column.name for column in login.execute(native_sql(card)).description}
            settings = card["visualization_settings"]
            assert {*settings.get("graph.dimensions", []), *settings.get("graph.metrics", [])} <= columns, name
        assert rows("Truth inside the claimed radius", configuration="gps") == [("gps", 0.75)]
        assert rows("Truth inside the claimed radius", configuration="wifi") == []
        shares = {metres: share for metres, _, share in rows("Errors within a distance")}
        assert [shares[metres] for metres in (1, 10, 17.8, 10_000)] == [0, 0, 1, 1]
        assert rows("Fixes with ground truth (a sample, if there are many)") == []
        assert "--show-people" in rows(NOTICE.title)[0][0]
    assert "map" not in {card["display"] for card in cards.values()}


def test_metabase_is_updated_in_place(workspace, metabase):
    wayfix(workspace, "dashboards", "metabase", metabase.url)
    first = copy.deepcopy(metabase.objects)
    metabase.objects["card"][2]["display"] = "pie"
    assert wayfix(workspace, "dashboards", "metabase", metabase.url).exit_code == 0
    assert metabase.objects == first

    cells = [
        (card["row"] + down, card["col"] + across)
        for card in first["dashboard"][1]["dashcards"]
        for down in range(card["size_y"])
        for across in range(card["size_x"])
    ]
    assert len(set(cells)) == len(cells) and max(column for _, column in cells) == 23

    wayfix(workspace, "dashboards", "metabase", metabase.url, "--tiles", TILES)
    assert metabase.settings["map-tile-server-url"] == TILES
    assert "map" in {card["display"] for card in metabase.objects["card"].values()}
    assert "refused the login" in wayfix(workspace, "dashboards", "metabase", metabase.url, password="other").stderr


def test_dashboards_do_not_move_to_another_case_unasked(workspace, metabase):
    wayfix(workspace, "dashboards", "metabase", metabase.url)
    other = ["dashboards", "metabase", metabase.url, "--database-address", "localhost:5999"]
    assert "give another --name, or --replace" in wayfix(workspace, *other).stderr
    assert metabase.objects["database"][1]["details"]["host"] == "127.0.0.1"
    wayfix(workspace, *other, "--name", "case-2")
    assert (len(metabase.objects["database"]), len(metabase.objects["dashboard"])) == (2, 2)
    wayfix(workspace, *other, "--replace")
    assert metabase.objects["database"][1]["details"]["port"] == 5999


def test_the_superset_bundle_keeps_its_uuids_and_names_no_outside_host(workspace):
    def assets(**options):
        return Bundle(read_source(workspace), Order("admin", "secret-1", **options)).assets()

    def uuids(assets):
        return {asset["uuid"] for asset in assets.values()}

    assert assets()["dashboards/accuracy.yaml"]["uuid"] == "8f2962a0-0301-5f51-8ba3-d42d52938848"
    assert len(uuids(assets())) == len(assets())
    assert not uuids(assets()) & uuids(assets(name="case-2"))
    assert "http" not in yaml.safe_dump(assets())
    assert f"tile://{TILES}" in yaml.safe_dump(assets(tiles=TILES))


def test_a_redirect_is_not_followed(workspace, metabase):
    assert "307" in wayfix(workspace, "dashboards", "metabase", f"{metabase.url}/moved").stderr
    assert len(metabase.paths) == 1


def test_a_tool_that_is_not_running_is_named(workspace):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        assert "is it running?" in wayfix(workspace, "dashboards", "metabase", url).stderr


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("localhost:3000", "give a URL such as"),
        ("http://ann:pw@localhost", "leave the login out"),
        ("http://bi.invalid", "unencrypted"),
    ],
)
def test_an_unsafe_address_is_refused_before_any_call(url, message):
    with pytest.raises(WayfixError, match=message):
        Api(url)


@pytest.mark.parametrize(
    "option", [("--name", "o'brien"), ("--tiles", "streets"), ("--database-address", "localhost:x")]
)
def test_a_bad_option_is_named(workspace, metabase, option):
    assert option[0] in wayfix(workspace, "dashboards", "metabase", metabase.url, *option).stderr
    assert metabase.paths == []
