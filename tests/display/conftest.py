import shutil
from contextlib import chdir
from functools import cache
from pathlib import Path

import pytest

import pgraph


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as started:
        yield started.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page logs anything, or asks for anything but itself."""
    context, faults = browser.new_context(offline=True), []
    context.set_default_timeout(20_000)

    def opened(file, width=1366, fragment=""):
        page, address = context.new_page(), Path(file).resolve().as_uri()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address + fragment)
        if page.locator("script").count():
            page.wait_for_selector("body[data-ready]")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        return page

    yield opened
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Makes a run, and its report, once for all the tests of a module that only read it. Gives its folder."""

    @cache
    def made(make):
        folder = tmp_path_factory.mktemp(make.__name__)
        with chdir(folder):
            make()
            pgraph.report("run")
        return folder / "run"

    return made
