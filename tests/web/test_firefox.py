"""The main paths in headless Firefox, through its own remote protocol."""

import json
import shutil
import subprocess

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from support.hosts import lacking
from support.project import wait_until
from support.web_site import serving, shown

pytestmark = pytest.mark.slow

PREFERENCES = {
    "marionette.port": 0,  # any free one
    # It asks nothing of the network.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        lacking("Firefox on PATH, as from `apt-get install firefox-esr`")
    profile = tmp_path_factory.mktemp("firefox")
    lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = (path, "--headless", "--marionette", "--no-remote", "--profile", profile)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = profile / "MarionetteActivePort"
            wait_until(lambda: port.exists() and port.read_text())
            browser = Marionette("127.0.0.1", int(port.read_text()))
            browser.start_session()
            browser.timeout.implicit = 60
            browser.set_window_rect(width=1280, height=800)
            yield browser
            browser.delete_session()
        finally:
            process.terminate()


@pytest.fixture(params=["static", "live"])
def start(request, term, tmp_path):
    if request.param == "static":
        yield term.run_here("report", "--out", tmp_path, "--include", "all").stdout.strip()
    else:
        with serving(term, "--include", "all") as address:
            yield address


def test_a_week_a_chart_and_a_replay(firefox, term, start):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def follow(text):
        firefox.find_element("partial link text", text).click()

    def press(key):
        firefox.actions.sequence("key", "keyboard").send_keys(key).perform()

    firefox.navigate(start)
    follow("Runs")
    follow("week1")
    scores = [cell.text for cell in firefox.find_elements("css selector", "#leaderboard .strong")]
    assert scores == [shown(row["score"]) for row in term.json("ratings", "--run", "week1")]

    follow("Progress")
    assert find(".series1 .line").rect["width"] > find(".frame").rect["width"] / 2

    follow("example_crash")
    follow("Watch it in game")
    assert "leaves the table" in find("#caption").text
    assert "view.best_card" in find("#remarks").text
    find("#next").click()
    press(Keys.HOME)
    assert find("#caption").text == "The cards are dealt."
    find("#speed [value='0.5']").click()
    press(Keys.END)
    assert "won as the last player left" in find("#caption").text
    assert find("#speed").get_property("value") == "0.5"
