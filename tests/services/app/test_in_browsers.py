"""The real command, used in real browsers. Their own time zone is Asia/Tokyo."""

from pathlib import Path

import pytest
from selenium.webdriver import Keys

LOOKS = (Path(__file__).parents[2] / "report" / "page" / "looks.js").read_text()


@pytest.fixture(scope="module")
def url(serving, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("store")) as (_, url):
        yield url


def shows(browser, selector):
    """Wait for a page that has `selector` and no work left, and check how it looks."""
    ready = "document.readyState === 'complete' && !document.querySelector('#work, body:not([data-ready]) .chart')"
    browser.wait(lambda: browser.value(f"{ready} && Boolean(document.querySelector(arguments[0]))", selector))
    assert browser.driver.execute_script(LOOKS) == []
    assert browser.faults() == []


def tab_to(browser, selector):
    for _ in range(40):
        browser.press(Keys.TAB)
        if browser.value("document.activeElement.matches(arguments[0])", selector):
            return
    pytest.fail(f"Tab does not reach {selector}")


def test_from_a_file_to_advice_and_marks_at_a_desktop(browser, url, pumped, tmp_path):
    pumped.iloc[: 7 * 1440].to_csv(tmp_path / "meter.csv", date_format="%d/%m/%Y %H:%M")
    browser.open(url)
    shows(browser, ".drop")
    browser.one("[type=file]").send_keys(str(tmp_path / "meter.csv"))
    shows(browser, "#add-tariff, #question")
    if browser.all("#question"):
        browser.click(".answers button")
    shows(browser, "#add-tariff")
    browser.click("#add-tariff")
    shows(browser, "#form")
    for name, text in {"price": "0.30", "price1": "0.10", "hours1": "00:30-07:30"}.items():
        browser.one(f"[name={name}]").send_keys(text)
    browser.click("#save")
    shows(browser, "#advice")
    assert "dishwasher" in browser.text("#advice h3")
    assert "Asia/Tokyo" in browser.text("header")

    browser.click("[data-width='86400']")
    browser.click("#mark-mode")
    browser.one("#mark-name").send_keys("kiln")
    start, end = browser.points("#timeline-chart .plot", 0.4, 0.5)
    browser.point("mouse", [start, "down", end, "up"])
    browser.wait(lambda: browser.value("performance.getEntriesByName(new URL('draft', location).href).length"))
    browser.driver.refresh()
    shows(browser, "[href='#timeline']")
    browser.click("#mark-mode")
    assert browser.one("#marks input").get_attribute("value") == "kiln"
    browser.click("#mark-save")
    browser.wait(lambda: "Taught 1 mark" in browser.text("#history"))
    assert browser.all("#work progress")
    browser.click("#undo")
    shows(browser, "#redo")


def test_the_demo_and_naming_a_load_by_keyboard_on_a_phone(browser, url):
    browser.open(url, 360, "dark", 740)
    tab_to(browser, "#demo")
    browser.press(Keys.ENTER)
    shows(browser, "#name-loads")
    assert "simulated" in browser.text(".banner")
    tab_to(browser, "#name-loads")
    browser.press(Keys.ENTER)
    shows(browser, ".card")
    tab_to(browser, ".card input")
    browser.press(f"pond pump{Keys.ENTER}")
    shows(browser, "[value=reset]")
    for tab, selector in (("report", "#shares"), ("tariffs", ".tariffs"), ("readings", ".read"), ("downloads", "code")):
        tab_to(browser, f"nav [href$={tab}]")
        browser.press(Keys.ENTER)
        shows(browser, f"body:has(nav [href$={tab}][aria-current]) {selector}")
        assert tab != "report" or "Pond pump" in browser.text("#shares")
    for selector, then in (("#undo", "#redo"), ("#delete", ".danger"), (".danger", "#demo")):
        tab_to(browser, selector)
        browser.press(Keys.ENTER)
        shows(browser, then)
    assert "Demo home" not in browser.text("main")
