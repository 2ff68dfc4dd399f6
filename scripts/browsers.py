"""Headless Chromium and Firefox, started through Selenium and driven as a person would. For tests and benchmarks."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.command import Command
from selenium.webdriver.support.wait import WebDriverWait

# Each browser, and its driver. Naming both keeps Selenium Manager, which downloads them, from running.
PROGRAMS = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox-esr", "geckodriver")}
# Not the zone of any home in the tests, since a page must not show the browser's time.
_ENVIRONMENT = os.environ | {"TZ": "Asia/Tokyo"}
_RECORD_FAULTS = """() => {
    window.faults = [];
    addEventListener("error", (event) => faults.push(event.message ?? "something did not load"), true);
    addEventListener("unhandledrejection", ({ reason }) => faults.push(`${reason} ${reason.stack}`));
    addEventListener("securitypolicyviolation", ({ blockedURI }) => faults.push(`asked for ${blockedURI}`));
    console.error = console.warn = (...words) => faults.push(words.join(" "));
}"""
# A page with unsaved marks asks before it is left. Chromium's driver answers that itself, but can then fail its next
# command. An event that a test sends still reaches the page.
_LEAVE_UNASKED = """() => {
    addEventListener("beforeunload", (event) => event.isTrusted && event.stopImmediatePropagation());
}"""


def _chromium(program, driver, downloads):
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = program, True
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in (
        *flags.split(),
        "disable-sync",
        "hide-scrollbars",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(driver, env=_ENVIRONMENT))


def _firefox(program, driver, downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("-headless")
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "dom.w3c_touch_events.enabled": 1,
        "general.smoothScroll": False,
        "network.dns.disabled": True,
        "ui.useOverlayScrollbars": 1,
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    # The themes are preferences, which only this flag lets a test change while Firefox runs.
    service = webdriver.FirefoxService(driver, service_args=["--allow-system-access"], env=_ENVIRONMENT)
    return webdriver.Firefox(options, service)


class Browser:
    """One window of the browser `name`, which saves files in `downloads`. Elements are given by CSS selector."""

    def __init__(self, name: str, downloads: Path) -> None:
        os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")
        self.name, self.downloads, self._theme = name, downloads, None
        start = {"chromium": _chromium, "firefox": _firefox}[name]
        self.driver = start(*map(shutil.which, PROGRAMS[name]), downloads)
        self.driver.script.pin(_RECORD_FAULTS)
        self.driver.script.pin(_LEAVE_UNASKED)

    def open(self, page: Path | str, width: int = 1200, theme: str = "light", height: int = 900) -> None:
        """Open a file or a URL. `theme` is light, dark or forced, which is a dark high-contrast mode."""
        self.resize(width, height)
        if theme != self._theme:
            self._set_theme(theme)
        url = page.as_uri() if isinstance(page, Path) else page
        try:
            self.driver.get(url)
        except WebDriverException as error:
            # Chromium's driver now and then loses the tab as it moves to a new process.
            if "aborted by navigation" not in str(error):
                raise
            self.driver.get(url)

    def resize(self, width: int, height: int = 900) -> None:
        viewport = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)

    def _set_theme(self, theme: str) -> None:
        self._theme, is_dark, is_forced = theme, theme != "light", theme == "forced"
        if self.name == "chromium":
            media = {"prefers-color-scheme": "dark" if is_dark else "light", "forced-colors": "active" * is_forced}
            features = [{"name": name, "value": value} for name, value in media.items()]
            self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        else:
            with self.driver.context(self.driver.CONTEXT_CHROME):
                for name, value in (
                    ("ui.systemUsesDarkTheme", int(is_dark)),
                    ("browser.display.document_color_use", 2 if is_forced else 1),
                ):
                    self.driver.execute_script("Services.prefs.setIntPref(...arguments)", name, value)

    def faults(self) -> list[str]:
        """The page's errors and warnings, and its requests, other than those to a server that it came from."""
        is_own = "url.startsWith('data:') || (location.protocol === 'http:' && url.startsWith(`${location.origin}/`))"
        requests = f"performance.getEntriesByType('resource').map(({{name}}) => name).filter((url) => !({is_own}))"
        logged = self.driver.get_log("browser") if self.name == "chromium" else []
        return self.value(f"[...faults, ...{requests}]") + [entry["message"] for entry in logged]

    def value(self, expression: str, *arguments):
        """What a JavaScript expression gives. A promise is awaited."""
        return self.driver.execute_script(f"return {expression}", *arguments)

    def wait(self, condition):
        """The first true result of `condition()`."""
        return WebDriverWait(self.driver, 60, 0.02).until(lambda _: condition())

    def all(self, selector: str):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector: str):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector: str) -> list[str]:
        """The text of each match that is shown."""
        shown = "[...document.querySelectorAll(arguments[0])].filter((one) => one.checkVisibility())"
        # Firefox gives None if the page is left meanwhile.
        return [" ".join(text.split()) for text in self.value(f"{shown}.map((one) => one.innerText)", selector) or ()]

    def text(self, selector: str) -> str:
        return " ".join(self.texts(selector))

    def points(self, selector: str, *across: float, down: float = 0.5) -> list[tuple[int, int]]:
        """Scroll to an element, and give the window's pixels at shares of its width and height."""
        scroll = "arguments[0].scrollIntoView({block: 'center'}), arguments[0].getBoundingClientRect().toJSON()"
        box = self.value(f"({scroll})", self.one(selector))
        return [(round(box["x"] + share * box["width"]), round(box["y"] + down * box["height"])) for share in across]

    def point(self, kind: str, *paths) -> None:
        """Move a pointer of `kind`, mouse or touch, along each path at once. A step is (x, y), "down", "up" or None."""

        def action(step):
            if isinstance(step, tuple):
                return {"type": "pointerMove", "x": step[0], "y": step[1], "duration": 0}
            return {"type": f"pointer{step.title()}", "button": 0} if step else {"type": "pause", "duration": 0}

        sources = [
            {"type": "pointer", "id": f"{kind}{number}", "parameters": {"pointerType": kind}, "actions": steps}
            for number, steps in enumerate([action(step) for step in path] for path in paths)
        ]
        self.driver.execute(Command.W3C_ACTIONS, {"actions": sources})

    def click(self, selector: str, times: int = 1, kind: str = "mouse") -> None:
        """Click or tap the middle of an element, `times` in the same place."""
        self.point(kind, [*self.points(selector, 0.5), *["down", "up"] * times])

    def press(self, keys: str, holding: str = "") -> None:
        """Type `keys` wherever the focus is, with the keys in `holding` held down."""
        taps = [(kind, key) for key in keys for kind in ("keyDown", "keyUp")]
        steps = [*(("keyDown", key) for key in holding), *taps, *(("keyUp", key) for key in holding)]
        source = {"type": "key", "id": "keyboard", "actions": [{"type": kind, "value": key} for kind, key in steps]}
        self.driver.execute(Command.W3C_ACTIONS, {"actions": [source]})

    def release(self) -> None:
        """Let go of every key, button and finger."""
        self.driver.execute(Command.W3C_CLEAR_ACTIONS)
