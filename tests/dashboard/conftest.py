import os
import shutil

import pytest
from browsing import Dashboard

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


# Playwright keeps an event loop running, so it must be gone before other modules' tests.
@pytest.fixture(scope="module")
def browser():
    if not (CHROMIUM or os.environ.get("CI")):
        pytest.skip("Chromium is not on PATH: install Debian's package chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def dashboard(project, browser):
    opened = Dashboard(project, browser)
    yield opened
    opened.close()
    assert opened.complaints == []
