import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select

from wattsieve.core.recording import DAY_S, Recording

PLOT = "#timeline-chart .plot"
ALL = "Tue 22 Oct 2024, 02:00 to Fri 1 Nov 2024, 01:00"


def span(text, zone="Europe/London"):
    """The Unix times in words such as `Tue 22 Oct 2024, 02:00 to 04:00`."""
    date, clock = r"\w{3} (\d+ \w{3} \d{4})", r"(\d\d:\d\d(?::\d\d)?)"
    day, start, last_day, end = re.match(f"{date}(?:, {clock} to (?:{date}, )?{clock})?", text).groups()

    def seconds(day, clock):
        wall = pd.Timestamp(day) + pd.Timedelta(f"{clock}:00"[:8])
        return int(wall.tz_localize(zone).timestamp())

    return seconds(day, start or "00:00"), seconds(last_day or day, end or "24:00")


def in_view(tab):
    return tab.text("#timeline .readout").partition(": ")[0]


def tooltip(tab, chart="timeline"):
    """Its title, and each line's text by its label."""
    labels, texts = (tab.texts(f"#{chart}-chart .tooltip div > {cell}") for cell in ("span", "b"))
    return tab.text(f"#{chart}-chart .tooltip p"), dict(zip(labels, texts, strict=True))


def watts(text):
    return float(text.split()[0]) * (1000 if text.endswith("kW") else 1)


def check_tooltip(tab, recording):
    """That it gives the means over the very span that it names. Returns that span."""
    title, lines = tooltip(tab)
    start_s, end_s = span(title, recording.zone)
    part = recording.between(start_s, end_s)
    assert watts(lines.pop("Total")) == approx(np.nanmean(part.mains), abs=6)
    assert sum(map(watts, lines.values())) == approx(np.nanmean(part.mains), abs=12)
    return start_s, end_s


def go_to(tab, date):
    """Type a date, in the order of the browser's language, which is American."""
    tab.value("arguments[0].focus()", tab.one("#jump"))
    tab.press(f"{pd.Timestamp(date):%m%d%Y}")


def test_zooms_down_to_the_readings_themselves(opened, page, recording, hostile):
    tab = opened(page)
    assert tab.value("window.ran") is None
    assert hostile in tab.text("#shares")
    left, right = tab.points(PLOT, 0.2, 0.3)
    tab.point("mouse", [left, "down", right, "up"])
    assert (np.array(span(in_view(tab))) - recording.start_s) / DAY_S == approx([2, 3], abs=0.03)

    row = [name.startswith("Dishwasher") for name in tab.texts("#shares tbody th")].index(True)
    tab.click(f"#shares tbody tr:nth-child({row + 1}) [data-run]")
    part = recording.between(*span(in_view(tab)))
    assert part.channels["dishwasher"].max() > 1500
    boxes = dict(zip(tab.texts("#timeline .ytick"), (tick.rect for tick in tab.all("#timeline .ytick")), strict=True))
    zero, kilowatt = (boxes[text]["y"] + boxes[text]["height"] / 2 for text in ("0 W", "1 kW"))
    top = tab.value("scrollY + arguments[0].getBoundingClientRect().top", tab.one("#timeline-chart path"))
    assert 1000 * (zero - top) / (zero - kilowatt) == approx(np.nanmax(part.mains), rel=0.02)

    tab.point("mouse", tab.points(PLOT, 0.5))
    assert np.diff(check_tooltip(tab, recording)) == 30
    assert hostile in tooltip(tab)[1]
    assert tab.value("window.ran") is None
    tab.click("[data-width='0']")
    assert in_view(tab) == ALL


@pytest.mark.parametrize("width", [1200, 360])
def test_a_mean_is_labelled_with_its_whole_span_which_is_round_on_the_homes_clock(
    opened, long_page, long_recording, width
):
    tab = opened(long_page, width)
    for _ in range(2):
        for x, y in tab.points(PLOT, 0.2, 0.5):
            tab.point("mouse", [(x, y)])
            line, tip = (tab.one(f"#timeline .{part}").rect for part in ("cursor", "tooltip"))
            assert line["x"] - 1 <= x <= line["x"] + line["width"] + 1
            assert 20 <= tip["x"] <= width - 20 - tip["width"] and not tip["x"] < x < tip["x"] + tip["width"]
            if re.search(r"\d{4} to", title := tooltip(tab)[0]):
                assert ":" not in title
                continue
            start_s, end_s = check_tooltip(tab, long_recording)
            assert end_s - start_s >= 6 * 3600
            assert pd.Timestamp(start_s, unit="s", tz=long_recording.zone).hour % 6 == 0
        tab.click("[data-zoom='0.4']")
    assert not tab.texts(".tooltip, .cursor")


def test_a_date_shows_that_day_and_its_totals(opened, page, recording):
    tab = opened(page)
    go_to(tab, "2024-10-27")
    assert in_view(tab) == "Sun 27 Oct 2024"
    day = recording.between(*span("Sun 27 Oct 2024"))
    assert len(day) * day.period_s == 25 * 3600
    total = re.search(r"about ([\d.]+) kWh", tab.text("#timeline .readout"))[1]
    assert float(total) == approx(day.kwh(day.mains), rel=0.01)
    (kettle,) = (text for text in tab.texts("#timeline .legend li") if text.startswith("Kettle"))
    assert float(kettle.split()[1]) == approx(day.kwh(day.channels["kettle"]), rel=0.01)
    tab.click("[data-zoom='2.5']")
    before = in_view(tab)
    go_to(tab, "2024-11-20")
    assert "no readings" in tab.text("#jump-problem")
    assert in_view(tab) == before


def test_the_keys_read_pan_zoom_and_select(opened, page, recording):
    tab = opened(page)
    for _ in range(40):
        tab.press(Keys.TAB)
        if tab.value("document.activeElement.id") == "timeline-chart":
            break
    assert check_tooltip(tab, recording) == (recording.start_s, recording.start_s + 1800)
    tab.press(Keys.RIGHT * 3 + Keys.LEFT)
    assert check_tooltip(tab, recording)[0] == recording.start_s + 3600
    assert tooltip(tab)[0] in tab.one("#timeline .spoken").get_property("textContent")
    tab.press(Keys.RIGHT * 3, holding=Keys.SHIFT)
    tab.press(Keys.ENTER)
    assert in_view(tab) == "Tue 22 Oct 2024, 03:00 to 05:00"
    tab.press(Keys.END + Keys.RIGHT)
    assert tooltip(tab)[0] == "Tue 22 Oct 2024, 05:00:00 to 05:00:30"
    tab.press("+")
    assert np.diff(span(in_view(tab))) == approx(0.4 * 7200, abs=60)
    assert tooltip(tab)[0] == "Tue 22 Oct 2024, 05:00:00 to 05:00:30"
    tab.press("0" + Keys.END + Keys.RIGHT)
    assert in_view(tab) == ALL
    assert check_tooltip(tab, recording)[1] == recording.end_s
    tab.press(Keys.ESCAPE)
    assert not tab.texts(".tooltip")

    tab.one("#bars-chart").send_keys(Keys.HOME + Keys.RIGHT)
    day, (title, lines) = recording.between(*span("Wed 23 Oct 2024")), tooltip(tab, "bars")
    assert title.startswith("Wed 23 Oct 2024") and lines["Total"] == f"{day.kwh(day.mains):.1f} kWh"
    tab.one("#calendar-chart").send_keys(Keys.RIGHT + Keys.DOWN * 7)
    title, lines = tooltip(tab, "calendar")
    assert title == "Wed 23 Oct 2024, 07:00 to 08:00"
    assert watts(lines["Mean"]) == approx(np.nanmean(recording.between(*span(title)).mains), abs=6)


def test_a_tap_reads_a_drag_zooms_and_so_does_a_pinch(opened, page, recording):
    tab = opened(page, 360)
    tab.click(PLOT, kind="touch")
    check_tooltip(tab, recording)
    a, b, c, d = tab.points(PLOT, 0.1, 0.3, 0.7, 0.9)
    tab.point("touch", [b, "down", a, "up"], [c, "down", d, "up"])
    assert (np.array(span(in_view(tab))) - recording.start_s) / DAY_S == approx([2.5, 7.5], abs=0.15)
    tab.point("touch", [a, "down", b, c, "up"])
    assert (np.array(span(in_view(tab))) - recording.start_s) / DAY_S == approx([3, 6], abs=0.15)


def test_a_trackpads_pinch_zooms_and_its_scrolling_does_not(opened, page):
    tab = opened(page)
    origin = ScrollOrigin.from_viewport(*tab.points(PLOT, 0.5)[0])
    ActionChains(tab.driver).scroll_from_origin(origin, 0, -20).perform()
    assert in_view(tab) == ALL
    ActionChains(tab.driver).key_down(Keys.CONTROL).scroll_from_origin(origin, 0, -100).perform()
    tab.wait(lambda: in_view(tab) != ALL)
    assert np.diff(span(in_view(tab))) < 9 * DAY_S


@pytest.mark.parametrize("width", [1200, 360])
def test_the_heat_maps_months_stand_where_they_begin(opened, long_page, width):
    tab = opened(long_page, width)
    dates, plot = pd.date_range("2023-10-17", periods=426), tab.one("#calendar-chart .plot").rect
    ticks = tab.all("#calendar-chart .xtick")
    assert len(ticks) > 1
    for tick, text in zip(ticks, tab.texts("#calendar-chart .xtick"), strict=True):
        middle = tab.value("(({x, width}) => x + width / 2)(arguments[0].getBoundingClientRect())", tick)
        assert middle == approx(plot["x"] + plot["width"] * dates.get_loc(pd.Timestamp(text)) / len(dates), abs=1)


@pytest.fixture(scope="module")
def mixed_page(write, home, model):
    """Five days of hourly means, and then five of fine readings."""
    mains = home.mains.copy()
    mains[: 5 * 2880] = np.repeat(np.nanmean(mains[: 5 * 2880].reshape(-1, 120), axis=1), 120)
    spans = ((home.start_s, home.start_s + 5 * DAY_S),)
    return write(replace(home, channels={"mains": mains}, coarse_spans=spans), model)


def test_slow_readings_keep_their_span_and_an_appliance_is_unknown_in_them(opened, mixed_page, home):
    tab = opened(mixed_page)
    assert "Could not be split" in tab.text("#shares")
    for chart in ("bars", "timeline"):
        for share, is_unknown in ((0.75, False), (0.25, True)):
            tab.point("mouse", tab.points(f"#{chart}-chart .plot", share))
            assert tooltip(tab, chart)[1]["Kettle"].endswith("unknown" if is_unknown else ("W", "kWh"))
    assert "30 min" in tab.text("#timeline .readout")
    assert np.diff(span(tooltip(tab)[0], home.zone)) == 3600


def test_nothing_is_hatched_before_the_readings_have_unpacked(browser, page):
    script = browser.driver.script.pin("() => { Response.prototype.arrayBuffer = () => new Promise(() => {}); }")
    browser.open(page)
    browser.driver.script.unpin(script)
    browser.wait(lambda: browser.all("#bars-chart path"))
    browser.points("#timeline-chart")
    before = browser.one("#timeline-chart").screenshot_as_png
    browser.value("arguments[0].remove()", browser.one("#timeline-chart .gap"))
    assert not browser.all("body[data-ready]")
    assert browser.one("#timeline-chart").screenshot_as_png == before


def test_periods_that_lie_years_apart_are_each_drawn_at_their_own_time(opened, write, home):
    early, late = replace(home.rows(0, 2880), start_s=home.start_s - 9000 * DAY_S), home.rows(2880, 5760)
    tab = opened(write(Recording.joined([early, late])))
    for index, day in enumerate((early, late)):
        Select(tab.one("#period")).select_by_index(index)
        assert span(in_view(tab), home.zone) == (day.start_s, day.end_s)
        tab.point("mouse", tab.points(PLOT, 0.3, 0.4))
        check_tooltip(tab, day)
    go_to(tab, pd.Timestamp(early.start_s, unit="s"))
    assert span(in_view(tab), home.zone) == (early.start_s, early.end_s)
    assert tab.one("#period").get_property("selectedIndex") == 0
    assert tab.one("#calendar-chart svg").get_dom_attribute("viewBox") == "0 0 2 24"
