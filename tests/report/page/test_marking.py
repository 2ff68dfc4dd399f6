import csv
import shlex

import pandas as pd
import pytest
from selenium.webdriver import Keys

from wattsieve.core.errors import InputError
from wattsieve.training.labels.intervals import Interval, read_intervals, write_intervals

PLOT = "#timeline-chart .plot"
HEADER = "appliance,start,end\n"
SEVEN_S = int(pd.Timestamp("2024-10-23 07:00+01:00").timestamp())


@pytest.fixture
def marking(opened, page):
    """Opens the panel on three hours, in the middle of which the clocks went back."""

    def marking(name="oven", width=1200):
        tab = opened(page, width)
        tab.click("[data-width='10800']")
        tab.click("#mark-mode")
        tab.one("#mark-name").send_keys(name)
        return tab

    return marking


def drag(tab, *shares):
    left, right = tab.points(PLOT, *shares)
    tab.point("mouse", [left, "down", right, "up"])


def names(tab):
    return tab.value("[...document.querySelectorAll('#marks li:not(.removed) input')].map(({value}) => value)")


def save(tab):
    for old in tab.downloads.iterdir():
        old.unlink()
    tab.one("#mark-save").send_keys(Keys.ENTER)
    path = tab.downloads / "intervals.csv"
    tab.wait(lambda: list(tab.downloads.iterdir()) == [path] and path.stat().st_size)
    return path


def load(tab, path):
    """Choose a file, and give what the panel says of it."""
    tab.one("#mark-file").send_keys(str(path))
    return tab.wait(lambda: path.name in (words := tab.text("#mark-problem, #mark-status")) and words)


def warns_on_leaving(tab):
    """`Browser` never lets the real question show, so this asks the page whether it would put it."""
    warns = tab.value("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    assert warns == ("not saved" in tab.text("#mark-status"))
    return warns


def spans(path, recording):
    return [(one.appliance, one.start_s, one.end_s) for one in read_intervals(path, recording)]


def test_marks_are_saved_as_training_reads_them_across_a_clock_change(marking, recording):
    tab = marking("")
    assert tab.texts("#timeline-chart .xtick").count("01:00") == 2
    before = tab.text("#timeline .readout")
    drag(tab, 1 / 3, 2 / 3)
    tab.click("#mark-save")
    assert "name" in tab.text("#mark-problem")
    tab.one("#mark-name").send_keys('=oven, "big"')
    drag(tab, 0.8, 0.9)
    assert tab.text("#timeline .readout") == before
    header, first, second = csv.reader((path := save(tab)).read_text().splitlines())
    assert header == ["appliance", "start", "end"]
    assert first[0] == second[0] == '\'=oven, "big"'
    assert (first[1][-6:], first[2][-6:]) == ("+01:00", "+00:00")
    middle = recording.start_s + 5 * 86400
    name, start_s, end_s = spans(path, recording)[0]
    assert (name, start_s - middle, end_s - middle) == pytest.approx(("oven_big", -1800, 1800), abs=30)

    text, tab = path.read_text(), marking("")
    assert "2 new marks" in load(tab, path)
    assert names(tab) == ['=oven, "big"'] * 2
    assert not warns_on_leaving(tab)
    assert save(tab).read_text() == text


def test_the_page_refuses_the_marks_that_training_would(marking, recording, tmp_path):
    tab = marking("")
    tab.click("[data-width='0']")
    tab.click("#mark-view")
    assert "10 days is too long" in tab.text("#mark-problem")
    drag(tab, 0.1, 0.9)
    assert not names(tab)

    marks = [
        Interval(name, SEVEN_S, SEVEN_S + hours * 3600)
        for name in ("Kettle", "Dish-Washer 2", "kühlschrank", "EV", "constructor")
        for hours in (1, 13, 14, 72, 73)
    ]
    refused = []
    for mark in marks:
        write_intervals([mark], recording.zone, tmp_path / "one.csv")
        try:
            refused.append(not read_intervals(tmp_path / "one.csv", recording))
        except InputError:
            refused.append(True)
    write_intervals(marks, recording.zone, tmp_path / "all.csv")
    load(tab, tmp_path / "all.csv")
    assert ["too long" in text for text in reversed(tab.texts("#marks li"))] == refused
    tab.click("#mark-save")
    assert "Not saved" in tab.text("#mark-problem")


def test_a_double_click_acts_once_and_every_change_can_be_undone(marking):
    tab = marking()
    tab.click("#mark-view", times=2)
    assert names(tab) == ["oven"]
    for left in (0.1, 0.3, 0.5):
        drag(tab, left, left + 0.1)
    tab.click("#marks li:nth-child(2) .remove", times=2)
    assert len(names(tab)) == len(tab.all(".marked .shade")) == 3
    tab.click("#marks li:nth-child(1) .remove", times=2)
    tab.one("#marks li:nth-child(3) input").send_keys(Keys.END, " hob")
    history = [["oven hob", "oven"], ["oven"] * 2, ["oven"] * 3, ["oven"] * 4]
    for expected in history[:-1]:
        assert names(tab) == expected
        tab.click("#mark-undo")
    assert names(tab) == history[-1]
    tab.press("y", holding=Keys.CONTROL)
    assert names(tab) == history[-2]
    tab.press("z" * 6, holding=Keys.CONTROL)
    assert not names(tab) and not tab.all(".marked .shade")


def test_any_change_since_the_last_save_is_warned_of(marking):
    tab = marking()
    assert not warns_on_leaving(tab)
    drag(tab, 0.1, 0.2)
    assert warns_on_leaving(tab)
    save(tab)
    assert not warns_on_leaving(tab)
    for change in (lambda: tab.one("#marks input").send_keys("s"), lambda: tab.click("#marks .remove")):
        change()
        assert warns_on_leaving(tab)
        tab.click("#mark-undo")
        assert not warns_on_leaving(tab)
    tab.click("#mark-undo")
    assert warns_on_leaving(tab)


def test_a_run_is_marked_by_keys_alone(marking, recording):
    tab = marking()
    tab.press(Keys.TAB, holding=Keys.SHIFT)
    tab.press(Keys.HOME + Keys.RIGHT * 2)
    tab.press(Keys.PAGE_DOWN + Keys.LEFT, holding=Keys.SHIFT)
    tab.press(Keys.ENTER + Keys.ENTER)
    start_s = recording.start_s + 5 * 86400 - 5400 + 60
    assert spans(save(tab), recording) == [("oven", start_s, start_s + 36 * 30)]


def test_a_finger_marks_but_a_tap_or_a_pinch_does_not(marking):
    tab = marking(width=360)
    before = tab.text("#timeline .readout")
    a, b, c, d = tab.points(PLOT, 0.1, 0.3, 0.7, 0.9)
    ((_, below),) = tab.points(PLOT, 0, down=1.25)
    tab.point("touch", [a, "down", "up"])
    # The second finger comes late, and leaves early.
    tab.point("touch", [c, "down", d, None, None, None, b, "up"], [None, None, b, "down", a, "up", None, None])
    assert tab.text("#timeline .readout") != before
    # It misses the chart.
    tab.point("touch", [c, "down", None, d, "up"], [None, (b[0], below), "down", None, "up"])
    assert not names(tab)
    for _ in range(2):
        a, b, c = tab.points(PLOT, 0.1, 0.3, 0.7 + 0.1 * len(names(tab)))
        tab.point("touch", [a, "down", b, c, "up"])
    assert names(tab) == ["oven"] * 2
    tab.click("#marks .remove", times=2, kind="touch")
    tab.wait(lambda: tab.all("#marks .removed"))
    assert names(tab) == ["oven"]


def test_a_file_loads_as_training_reads_it_however_it_was_saved(marking, recording, tmp_path):
    tab = marking()
    files = [
        (HEADER + "kettle,2024-10-23T06:00:00Z,2024-10-23T07:05:00+01:00", "utf-8"),
        (HEADER + '\n"kettle", 2024-10-23 07:00, 2024-10-23 07:05\n\n', "utf-8"),
        ("End;Note;Start;Appliance\r\n23.10.2024 07:05;tea, hot;23.10.2024 07:00;kettle\r\n;;;\r\n", "utf-8-sig"),
        ("Device\tStart time\tEnd time\r\nkettle\t10/23/2024 7:00 AM\t10/23/2024 7:05 AM\r\n", "utf-16"),
        (f"sep=,\n{HEADER}kettle,{SEVEN_S},{SEVEN_S + 300}\n", "utf-8"),
    ]
    for number, (text, encoding) in enumerate(files):
        (path := tmp_path / f"marks{number}.csv").write_bytes(text.encode(encoding))
        assert f"Loaded {0 if number else 1} new" in load(tab, path)
        assert spans(path, recording) == [("kettle", SEVEN_S, SEVEN_S + 300)]
    assert spans(save(tab), recording) == [("kettle", SEVEN_S, SEVEN_S + 300)]


def test_a_bad_file_is_named_and_changes_nothing(marking, tmp_path, hostile):
    tab = marking()
    drag(tab, 0.1, 0.2)
    good = HEADER + "kettle,2024-10-23 07:00,2024-10-23 07:05\n"
    causes = {
        "": "needs the columns",
        "time,mains\n2024-10-23 07:00,5": "needs the columns",
        good + "kettle,2024-10-23 08:00": "row 2",
        good + f"kettle,{hostile},2024-10-23 08:00": 'row 2, "</script><img',
        good + "kettle,2024-10-23 25:00,2024-10-24 08:00": "not a date",
        good + "kettle,2024-10-23 08:00,2024-10-23 07:00": "ends before it starts",
        good + "kettle,2023-10-23 07:00,2023-10-23 08:00": "outside",
        good + "kettle,2024-10-27 01:10,2024-10-27 01:20": "clocks changed",
        good.replace("kettle", "café"): "UTF-8",
        good * 20_000: "too large",
    }
    for number, (text, cause) in enumerate(causes.items()):
        (path := tmp_path / f"bad{number}.csv").write_text(text, encoding="cp1252")
        assert cause in load(tab, path)
        assert names(tab) == ["oven"]
    write_intervals([Interval(hostile, SEVEN_S, SEVEN_S + 60)], "UTC", tmp_path / "hostile.csv")
    load(tab, tmp_path / "hostile.csv")
    assert names(tab) == [hostile, "oven"]
    assert warns_on_leaving(tab) and tab.value("window.ran") is None
    tab.click("#marks .run")
    assert "23 Oct 2024, 06:30 to 07:30" in tab.text("#timeline .readout")


def test_the_train_command_reads_the_files_as_the_report_did(opened, write, home, tmp_path):
    file = tmp_path / "Bob's $(readings) <1>.csv"
    frame = home.rows(0, 500).to_frame()[["mains", "fridge"]].rename(columns={"mains": "house;  all"})
    frame.tz_localize(None).to_csv(file)
    options = {"zone": "Europe/Berlin", "mains": "house;  all", "date_order": "dmy", "period": 60, "unit": "W"}
    tab = opened(write(file, **options))
    tab.click("#mark-mode")
    words = shlex.split(tab.one("#marking code").get_property("innerText"))
    assert words[:3] == ["wattsieve", "train", str(file)]
    expected = {f"--{name.replace('_', '-')}": str(value) for name, value in options.items()}
    assert dict(zip(words[3::2], words[4::2], strict=True)) == expected | {
        "--labels": "intervals.csv",
        "-o": "marked.model",
    }
