"""Pages in headless Chromium, which may load nothing but what the test itself serves or has written."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    # For what no route sees, such as a page's hints to connect early.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_PATIENCE = 120_000  # milliseconds; only so that a fault cannot hang the suite


@dataclass
class Tab:
    page: object  # playwright's Page
    refused: list = field(default_factory=list)  # the addresses that it asked for and was denied
    errors: list = field(default_factory=list)  # the exceptions that its scripts did not catch


@contextmanager
def chromium():
    """Skips the test where there is none. Keep it no longer than a module: it runs an event loop."""
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH; .ci/install-chromium installs it")
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    playwright.expect.set_options(timeout=_PATIENCE)
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=program, args=_FLAGS, timeout=_PATIENCE) as browser,
    ):
        yield browser


@contextmanager
def opened(browser, url, width=1280, height=800):
    """A tab with a new profile. It may load only that `file:` URL, or from that server on loopback."""
    address = url.partition("#")[0]
    is_file = url.startswith("file:")
    assert is_file or url.startswith("http://127.0.0.1:"), url
    server = "/".join(address.split("/")[:3]) + "/"

    def is_foreign(asked):
        return asked.partition("#")[0] != address and (is_file or not asked.startswith(server))

    def refuse(route):
        tab.refused.append(route.request.url)
        route.abort()

    viewport = {"width": width, "height": height}
    with browser.new_context(viewport=viewport, service_workers="block") as context:
        context.set_default_timeout(_PATIENCE)
        context.route(is_foreign, refuse)
        tab = Tab(context.new_page())
        tab.page.on("pageerror", lambda error: tab.errors.append(str(error)))
        tab.page.goto(url)
        yield tab
