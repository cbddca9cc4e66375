"""Headless Chromium for tests of HTML pages, cut off from the network."""

import re
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

DESKTOP = (1200, 900)
PHONE = (375, 700)

_CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
_PROSE = """() => {
    const body = document.body.cloneNode(true);
    body.querySelectorAll("code, pre, script, style, bdi").forEach(each => each.remove());
    return body.textContent;
}"""


@dataclass
class Visit:
    """An open page, with everything that a self-contained page must not do."""

    page: Page
    requests: list[str] = field(default_factory=list)  # for anything but the page; all refused
    errors: list[str] = field(default_factory=list)  # script errors and console errors
    dialogs: list[str] = field(default_factory=list)  # such as an injected alert()

    @property
    def troubles(self):
        return self.requests + self.errors + self.dialogs

    def internal_words(self):
        """What a reader sees, outside code, that only someone who knows the source can read."""
        text = self.page.evaluate(_PROSE)
        return re.findall(r"`|\b[a-z]+(?:_[a-z]+)+\b|\bembedded\b|--[a-z-]+", text)

    def scrolls_sideways(self):
        return self.page.evaluate(
            "document.documentElement.scrollWidth > document.documentElement.clientWidth"
        )


@contextmanager
def chromium():
    """The Chromium on PATH, else Playwright's own. Starting it is slow, so share it in a module."""
    installed = next(filter(None, map(shutil.which, _CHROMIUM_NAMES)), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visit(browser, file, size=DESKTOP, **context_options):
    """Open an HTML file. `context_options` are Playwright's, such as color_scheme="dark"."""
    address = Path(file).resolve().as_uri()
    viewport = {"width": size[0], "height": size[1]}
    with browser.new_context(viewport=viewport, offline=True, **context_options) as context:
        seen = Visit(context.new_page())

        def screen(route):
            if route.request.url == address:
                route.continue_()
            else:
                seen.requests.append(route.request.url)
                route.abort()

        def note_console(message):
            if message.type == "error":
                seen.errors.append(message.text)

        def dismiss(dialog):
            seen.dialogs.append(dialog.message)
            dialog.dismiss()

        context.route("**/*", screen)
        seen.page.on("console", note_console)
        seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
        seen.page.on("dialog", dismiss)
        seen.page.goto(address)
        yield seen
