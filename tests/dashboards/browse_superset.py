"""Real Superset in a real browser, on the demo. It takes minutes, so only `make test-superset` runs it."""

import io
import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.cases import Case
from wayfix.dashboards.definition import NOTICE, read_dashboards
from wayfix.workspace import Workspace

ROOT = Path(__file__).parents[2]
ENVIRONMENT = Path(os.environ.get("SUPERSET_ENVIRONMENT", ROOT / ".venv-superset"))
SCREENSHOTS = ROOT / "wayfix-screenshots"
PASSWORD = secrets.token_hex()
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def superset(tmp_path_factory):
    home = tmp_path_factory.mktemp("superset")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = {
        "PATH": f"{ENVIRONMENT / 'bin'}:{os.environ['PATH']}",
        "SUPERSET_HOME": str(home),
        "SUPERSET_SECRET_KEY": secrets.token_hex(),
        "WAYFIX_SUPERSET_PASSWORD": PASSWORD,
    }
    log = home / "log"
    with log.open("w") as output:
        command = ["sh", ROOT / "docker/superset/start.sh", address]
        server = subprocess.Popen(command, env=environment, stdout=output, stderr=output, start_new_session=True)
    try:
        while "Listening at" not in log.read_text():
            assert server.poll() is None, log.read_text()[-3000:]
            time.sleep(1)
        requests.get(f"http://{address}/health", timeout=300).raise_for_status()
        yield f"http://{address}"
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGTERM)
            server.wait()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """On an embedded server of its own, as a new user has it."""
    workspace = Workspace(tmp_path_factory.mktemp("demo"))
    try:
        with Case(workspace) as case, pytest.MonkeyPatch.context() as patch:
            patch.setattr(Case, "environment", {"WAYFIX_HOME": str(workspace.home), "WAYFIX_DATABASE_URL": ""})
            patch.setenv("WAYFIX_SUPERSET_PASSWORD", PASSWORD)
            case.run("demo")
            yield case
    finally:
        workspace.server.stop()


@pytest.fixture(scope="module")
def page(demo, superset):
    demo.run("dashboards", "superset", superset)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1400, "height": 1800})
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        page.outside = []

        def keep_inside(route):
            page.outside.append(route.request.url)
            route.abort()

        page.route(lambda url: url.startswith("http") and not url.startswith(superset), keep_inside)
        page.goto(f"{superset}/login/")
        page.fill("#username", "admin")
        page.fill("#password", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "/login" not in url)
        yield page


def objects(page, superset):
    return {
        kind: sorted(page.request.get(f"{superset}/api/v1/{kind}/?q=(page_size:100)").json()["ids"])
        for kind in ("database", "dataset", "chart", "dashboard")
    }


def holder(page, title):
    return page.locator(f'[data-test-chart-name="{title}"]')


def coloured_pixels(element):
    """Axes, grids and backgrounds are grey. The legend, at the top, does not count."""
    picture = Image.open(io.BytesIO(element.screenshot())).convert("RGB")
    saturation = picture.crop((0, 40, picture.width - 110, picture.height)).convert("HSV").getchannel("S")
    return sum(saturation.histogram()[70:])


def test_installing_again_changes_no_object_and_takes_a_new_password(demo, superset, page):
    before = objects(page, superset)
    assert (len(before["database"]), len(before["dashboard"])) == (1, len(read_dashboards()))
    demo.run("url", "--role", "dashboard", "--tcp", "--new-password")
    demo.run("dashboards", "superset", superset)
    assert objects(page, superset) == before


def test_a_wrong_password_or_database_is_named(demo, superset, page, monkeypatch):
    elsewhere = demo.attempt("dashboards", "superset", superset, "--database-address", "localhost")
    assert "give another --name, or --replace" in elsewhere.stderr
    monkeypatch.setenv("WAYFIX_SUPERSET_PASSWORD", "wrong")
    assert "refused the login" in demo.attempt("dashboards", "superset", superset).stderr


@pytest.mark.parametrize("key", read_dashboards())
def test_every_chart_shows_something(superset, page, key):
    dashboard, failed = read_dashboards()[key], []
    page.on("response", lambda response: failed.append(urlsplit(response.url).path) if response.status >= 400 else None)
    page.goto(f"{superset}/superset/dashboard/wayfix-{key}/")
    try:
        for chart in (NOTICE, *dashboard.charts):
            drawn = holder(page, chart.title).locator("canvas, tbody tr, .header-line")
            expect(drawn.or_(holder(page, chart.title).locator("[role=alert], .ant-empty")).first).to_be_visible()
            assert drawn.count(), holder(page, chart.title).inner_text()
        page.wait_for_load_state("networkidle")
        page.wait_for_timeout(2000)
    finally:
        page.screenshot(path=SCREENSHOTS / f"{key}.png")
    for chart in dashboard.charts:
        assert holder(page, chart.title).locator("[role=alert]").count() == 0, chart.title
        if chart.kind != "table":
            assert coloured_pixels(holder(page, chart.title).locator("canvas").first) > 30, chart.title
    assert (failed, page.outside) == ([], [])


def test_a_filter_reaches_its_charts(superset, page):
    page.goto(f"{superset}/superset/dashboard/wayfix-accuracy/")
    rows = holder(page, "Accuracy by configuration").locator("tbody tr")
    expect(rows).to_have_count(4)
    page.get_by_role("combobox").first.click()
    page.locator(".ant-select-item-option", has_text="GPS").click()
    page.get_by_role("button", name="Apply").click()
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("GPS")


def test_hiding_people_empties_their_charts_at_once(demo, superset, page):
    demo.run("access", "--hide-people")
    try:
        page.goto(f"{superset}/superset/dashboard/wayfix-accuracy/")
        expect(holder(page, NOTICE.title)).to_contain_text("wayfix access --show-people")
        expect(holder(page, "Accuracy by configuration")).to_contain_text("GPS")
        page.goto(f"{superset}/superset/dashboard/wayfix-day/")
        expect(holder(page, NOTICE.title)).to_contain_text("wayfix access --show-people")
        expect(holder(page, "Stays and legs")).to_contain_text("No results")
    finally:
        demo.run("access", "--show-people")
