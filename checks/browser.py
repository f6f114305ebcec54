"""Chromium, kept off the network, with tabs that fail on any script error, broken policy or foreign request."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from playwright.sync_api import Browser, ConsoleMessage, Page, Request, expect, sync_playwright

PATIENCE_MS = 90_000
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which(os.environ.get("CHECK_CHROMIUM", "chromium"))
    assert program, "install chromium, or name it in CHECK_CHROMIUM"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@dataclass
class Tabs:
    browser: Browser
    url: str
    faults: list[str] = field(default_factory=list)

    def blank(self) -> Page:
        context = self.browser.new_context(reduced_motion="reduce", locale="en-GB", timezone_id="Asia/Kolkata")
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda raised: self.faults.append(str(raised.error)))
        context.on("console", self.heard)
        context.on("request", self.asked)
        return context.new_page()

    def heard(self, message: ConsoleMessage) -> None:
        # Chromium reports every refusal, and the checks ask for some.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def asked(self, request: Request) -> None:
        if not request.url.startswith("data:") and urlsplit(request.url).hostname != "127.0.0.1":
            self.faults.append(f"a request to {request.url}")

    def signed_in(self, token: str, route: str = "") -> Page:
        page = self.blank()
        page.goto(f"{self.url}/#token={token}")
        shown(page, "#/")
        return visit(page, route) if route else page

    def close(self) -> None:
        for context in self.browser.contexts:
            context.close()


def shown(page: Page, route: str) -> None:
    expect(page.locator("main[aria-busy=false]")).to_have_attribute("data-shows", route)


def visit(page: Page, route: str) -> Page:
    page.evaluate("route => { location.hash = route }", route)
    shown(page, route)
    return page
