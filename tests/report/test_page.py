"""The page in a real browser, whose own time zone is not the home's."""

import csv
import io
import shlex
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wattsieve.core.recording import DAY_S, Recording
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.report.build import make_report
from wattsieve.training.labels.intervals import read_intervals

HOSTILE = '</script><img src="x" onerror="window.ran = 1">{{ 7 * 7 }}'
# The middle of these ten days is when British clocks went back.
START_S = int(pd.Timestamp("2024-10-22 01:00Z").timestamp())


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def recording(home):
    channels = {HOSTILE if name == "microwave" else name: watts for name, watts in home.channels.items()}
    return replace(home, start_s=START_S, zone="Europe/London", channels=channels)


@pytest.fixture(scope="module")
def path(recording, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "night.toml").write_text(example_tariff("night"), encoding="utf-8")
    make_report(recording, tariff=folder / "night.toml").write_page(folder / "report.html", banner=HOSTILE)
    return folder / "report.html"


@pytest.fixture
def opened(browser):
    """Opens a page, and afterwards checks that it logged no error and asked for nothing."""
    faults, tabs = [], []

    def opened(path, width=1200, **options):
        tab = browser.new_page(viewport={"width": width, "height": 900}, timezone_id="Asia/Tokyo", **options)
        tabs.append(tab)
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        tab.on("pageerror", faults.append)
        local = (path.as_uri(), "data:", "blob:")
        tab.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        tab.goto(path.as_uri())
        tab.wait_for_selector("body[data-ready]")
        return tab

    yield opened
    for tab in tabs:
        tab.close()
    assert faults == []


def shown(tab):
    return tab.evaluate("(({from, to}) => [from, to])(document.getElementById('timeline-chart').view)")


def watts_on_axis(tab):
    """The top of the timeline's stack, as a person would read it off the axis."""
    ticks = {tick.inner_text(): tick.bounding_box() for tick in tab.locator("#timeline-chart .ytick").all()}
    zero, kilowatt = (ticks[text]["y"] + ticks[text]["height"] / 2 for text in ("0 W", "1 kW"))
    top = tab.locator("#timeline-chart path").first.evaluate("path => path.getBoundingClientRect().top")
    return 1000 * (zero - top) / (zero - kilowatt)


def drag(tab, left, right):
    """Across the timeline, between two shares of its width."""
    tab.locator("#timeline-chart").scroll_into_view_if_needed()
    box = tab.locator("#timeline-chart .plot").bounding_box()
    tab.mouse.move(box["x"] + left * box["width"], box["y"] + 100)
    tab.mouse.down()
    tab.mouse.move(box["x"] + right * box["width"], box["y"] + 100, steps=3)
    tab.mouse.up()


def test_zooms_down_to_the_readings_themselves(opened, path, recording):
    tab = opened(path)
    assert tab.locator(".findings li").count() == 3
    assert tab.evaluate("window.ran") is None
    assert HOSTILE in tab.inner_text("#shares")
    drag(tab, 0.2, 0.3)
    assert (np.array(shown(tab)) - START_S) / 86400 == pytest.approx([2, 3], abs=0.03)
    tab.click("tr:has-text('Dishwasher') [data-run]")
    bins = tab.evaluate("document.getElementById('timeline-chart').view.bins")
    part = recording.between(bins["times"][0], bins["times"][-1])
    assert part.channels["dishwasher"].max() > 1500
    assert np.sum(bins["watts"], axis=0) == pytest.approx(np.nan_to_num(part.mains), abs=3)
    assert watts_on_axis(tab) == pytest.approx(np.nanmax(part.mains), rel=0.01)
    tab.click("text=All")
    assert shown(tab) == [START_S, recording.end_s]


def test_marks_are_saved_as_training_reads_them_across_a_clock_change(opened, path, recording):
    tab = opened(path)
    tab.click("[data-width='10800']")
    assert tab.locator("#timeline-chart .xtick").all_text_contents().count("01:00") == 2
    before = shown(tab)
    tab.click("#mark-mode")
    drag(tab, 1 / 3, 2 / 3)
    tab.click("#mark-save")
    assert "name" in tab.inner_text("#mark-problem")
    tab.fill("#mark-name", '=oven, "big"')
    drag(tab, 0.8, 0.9)
    tab.click("#mark-view")
    tab.locator("#marks button").nth(2).click()
    assert shown(tab) == before
    with tab.expect_download() as download:
        tab.click("#mark-save")
    header, first, second = csv.reader(io.StringIO(download.value.path().read_text()))
    assert header == ["appliance", "start", "end"]
    assert first[0] == second[0] == '\'=oven, "big"'
    assert (first[1][-6:], first[2][-6:]) == ("+01:00", "+00:00")
    middle = START_S + 5 * 86400
    mark, _ = read_intervals(download.value.path(), recording)
    assert mark.appliance == "oven_big"
    assert [mark.start_s - middle, mark.end_s - middle] == pytest.approx([-1800, 1800], abs=30)


def test_fits_a_phone_and_takes_marks_by_touch(opened, path):
    tab = opened(path, 360, has_touch=True, is_mobile=True)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    tab.tap("#mark-mode")
    tab.locator("#timeline-chart").scroll_into_view_if_needed()
    y, touch = tab.locator("#timeline-chart").bounding_box()["y"] + 100, tab.context.new_cdp_session(tab)
    for kind, xs in (("Start", [120]), ("Move", [160]), ("Move", [220]), ("End", [])):
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y} for x in xs]})
    tab.wait_for_selector("#marks li")


def test_a_coarse_page_draws_and_prints(opened, tmp_path):
    mains = np.random.default_rng(0).uniform(-500, 900, 24 * 200).astype(np.float32)
    make_report(Recording(START_S, 3600, {"mains": mains}, "Australia/Adelaide")).write_page(tmp_path / "coarse.html")
    tab = opened(tmp_path / "coarse.html")
    assert tab.locator(".chart:has(.xtick)").count() == 3
    assert "Nov 2024" in tab.locator("#timeline-chart .xtick").all_text_contents()
    assert tab.pdf().startswith(b"%PDF")


def test_an_appliance_is_unknown_and_not_zero_where_readings_cannot_be_split(opened, home, model, tmp_path):
    recording = replace(home, coarse_spans=((home.start_s, home.start_s + 5 * 86400),))
    make_report(recording, model).write_page(tmp_path / "mixed.html")
    tab = opened(tmp_path / "mixed.html")
    assert "Could not be split" in tab.inner_text("#shares")
    for section in ("#timeline", "#days"):
        plot, kettle = tab.locator(f"{section} .plot"), tab.locator(f"{section} .legend li:has-text('Kettle')")
        for share, is_unknown in ((0.25, True), (0.75, False)):
            plot.hover(position={"x": share * plot.bounding_box()["width"], "y": 50})
            assert kettle.inner_text().endswith("unknown" if is_unknown else ("W", "kWh"))


def test_nothing_is_hatched_before_the_readings_have_unpacked(browser, path):
    def drawing(hide_hatch):
        tab.locator("#timeline-chart .gap").evaluate("(gap, hide) => (gap.hidden = hide)", hide_hatch)
        return tab.locator("#timeline-chart").screenshot()

    tab = browser.new_page()
    tab.add_init_script("Response.prototype.arrayBuffer = () => new Promise(() => {})")
    tab.goto(path.as_uri())
    assert drawing(False) == drawing(True)
    tab.close()


def test_the_train_command_reads_the_files_as_the_report_did(opened, home, tmp_path):
    file = tmp_path / "Bob's  $(readings) <1>.csv"
    frame = home.rows(0, 500).to_frame()[["mains", "fridge"]].rename(columns={"mains": "house; all"})
    frame.tz_localize(None).to_csv(file)
    options = {"zone": "Europe/Berlin", "mains": "house; all", "date_order": "dmy", "period": 60, "unit": "W"}
    make_report(file, **options).write_page(tmp_path / "page.html")
    tab = opened(tmp_path / "page.html")
    tab.click("#mark-mode")
    words = shlex.split(tab.inner_text("#marking code"))
    assert words[:3] == ["wattsieve", "train", str(file)]
    expected = {f"--{name.replace('_', '-')}": str(value) for name, value in options.items()}
    assert dict(zip(words[3::2], words[4::2], strict=True)) == expected | {
        "--labels": "intervals.csv",
        "-o": "marked.model",
    }


def test_periods_that_lie_years_apart_are_each_drawn_at_their_own_time(opened, home, tmp_path):
    early = replace(home.rows(0, 2880), start_s=home.start_s - 9000 * DAY_S)
    late = home.rows(2880, 5760)
    make_report(Recording.joined([early, late])).write_page(tmp_path / "page.html")
    tab = opened(tmp_path / "page.html")
    for index, day in enumerate((early, late)):
        tab.select_option("#period", index=index)
        assert shown(tab) == [day.start_s, day.end_s]
        tab.click("[data-width='10800']")
        bins = tab.evaluate("document.getElementById('timeline-chart').view.bins")
        part = day.between(bins["times"][0], bins["times"][-1])
        assert np.sum(bins["watts"], axis=0) == pytest.approx(np.nan_to_num(part.mains), abs=3)
    assert tab.locator("#calendar-chart canvas").get_attribute("width") == "2"
