"""Headless Chromium. Import both fixtures into a test module: any console error fails a test."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.hosts import lacking

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PHONE, LAPTOP, PROJECTOR = (
    {"width": w, "height": h} for w, h in ((360, 640), (1024, 700), (1920, 1080))
)

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        lacking("Chromium on PATH, as from `apt-get install chromium`")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def page(browser):
    problems = []
    page = browser.new_page(reduced_motion="reduce")
    page.problems = problems
    page.set_default_timeout(60_000)
    page.on("console", lambda said: said.type == "error" and problems.append(said.text))
    page.on("pageerror", problems.append)
    yield page
    page.close()
    assert problems == []
