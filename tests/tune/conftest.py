import shutil
import subprocess
from urllib.parse import urlsplit

import pytest
from harness import BINARY, PATIENCE
from playwright.sync_api import expect, sync_playwright
from using import open_in

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
def start_tune(spawn):
    """Returns the process, with its printed `url` and that address's `parts`."""

    def start(daemon, listen=0):
        process = spawn([BINARY, "tune", "--socket", daemon.socket, "--listen", listen], stdout=subprocess.PIPE)
        process.url = process.stdout.readline().strip()
        process.parts = urlsplit(process.url)
        return process

    return start


@pytest.fixture
def tune(start_tune, daemon):
    return start_tune(daemon)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def new_tab(browser):
    """Opens tabs. The test fails if a script throws, or the page breaks its own security policy."""
    tabs, faults = [], []

    def open_tab(width=1280, height=800, **options):
        tab = browser.new_page(viewport={"width": width, "height": height}, **options)
        tab.set_default_timeout(PATIENCE * 1000)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda line: faults.append(line.text) if "Content Security Policy" in line.text else None)
        tabs.append(tab)
        return tab

    yield open_tab
    for tab in tabs:
        tab.unroute_all(behavior="ignoreErrors")
        tab.close()
    assert not faults


@pytest.fixture
def blank(new_tab):
    return new_tab()


@pytest.fixture
def page(tune, blank):
    return open_in(blank, tune)


@pytest.fixture
def phone(tune, new_tab):
    return open_in(new_tab(360, 740, has_touch=True, is_mobile=True), tune)
