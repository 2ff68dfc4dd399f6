import pandas as pd
import pytest

from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.training.labels.intervals import Interval, read_intervals, write_intervals

HEADER = "appliance,start,end\n"
GOOD_ROW = "kettle,2024-03-04 07:00,2024-03-04 07:05\n"
SEVEN_UTC = int(pd.Timestamp("2024-03-04 07:00Z").timestamp())


@pytest.fixture(scope="module")
def berlin():
    home = simulate_home(2, period_s=60)
    return Recording(home.start_s, 60, home.channels, zone="Europe/Berlin")


@pytest.fixture
def read(tmp_path, berlin):
    def read(text, **options):
        (tmp_path / "marks.csv").write_text(text, encoding="utf-8")
        return [
            (one.appliance, one.start_s, one.end_s) for one in read_intervals(tmp_path / "marks.csv", berlin, **options)
        ]

    return read


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "kettle,2024-03-04 08:00,2024-03-04 08:05\n",
        HEADER + "'Kettle,2024-03-04T07:00:00Z,2024-03-04T08:05:00+01:00\n",
        "\ufeffEnd;Note;Start;Appliance\r\n04.03.2024 08:05;tea;04.03.2024 08:00;Wasserkocher\r\n;;;\r\n",
        HEADER + f"kettle,{SEVEN_UTC},{SEVEN_UTC + 300}\n",
    ],
)
def test_every_spelling_gives_the_same_interval(read, text):
    assert read(text) == [("kettle", SEVEN_UTC, SEVEN_UTC + 300)]


def test_typed_local_times_may_follow_written_offsets(read):
    text = (
        HEADER
        + "kettle,2024-03-04T08:00:00+01:00,2024-03-04T08:05:00+01:00\nkettle,2024-03-04 08:00,2024-03-04 08:05\n"
    )
    assert read(text) == [("kettle", SEVEN_UTC, SEVEN_UTC + 300)] * 2


def test_among_offsets_a_typed_row_is_read_or_named(read):
    written = HEADER + "kettle,2024-03-04T07:00Z,2024-03-04T07:05Z\n"
    assert read(written + "kettle,04/03/2024 08:00,04/03/2024 08:05\n") == [("kettle", SEVEN_UTC, SEVEN_UTC + 300)] * 2
    with pytest.raises(InputError, match=r"marks\.csv.*row 2"):
        read(written + "kettle,,\n")


@pytest.mark.parametrize("day", ["04/03/2024", "03/04/2024"])
def test_the_recording_settles_the_date_order(read, day):
    assert read(HEADER + f"kettle,{day} 08:00,{day} 08:05\n") == [("kettle", SEVEN_UTC, SEVEN_UTC + 300)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("kettle,2024-03-04 09:05,2024-03-04 09:00", "reversed"),
        ("kettle,2023-03-04 09:00,2023-03-04 09:05", "outside the recording"),
        ("kettle,2024-03-04 09:00,soon", "not a date and time"),
        ("kettle,2024-03-04 09:00,", "not a date and time"),
        (",2024-03-04 09:00,2024-03-04 09:05", "names no appliance"),
        ("other,2024-03-04 09:00,2024-03-04 09:05", "another name"),
        ("Mains,2024-03-04 09:00,2024-03-04 09:05", "another name"),
    ],
)
def test_a_bad_interval_is_named_by_its_row(read, row, cause):
    with pytest.raises(InputError, match=f"marks.csv.*row 2.*{cause}"):
        read(HEADER + GOOD_ROW + row + "\n")


@pytest.mark.parametrize("text", ["", HEADER, "appliance,start\nkettle,2024-03-04 07:00\n"])
def test_a_file_without_intervals_is_refused(read, text):
    with pytest.raises(InputError, match=r"marks\.csv"):
        read(text)


def test_written_intervals_read_back_and_stay_text(tmp_path, berlin):
    write_intervals([Interval("=pump", SEVEN_UTC, SEVEN_UTC + 60)], berlin.zone, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == HEADER + "'=pump,2024-03-04T08:00:00+01:00,2024-03-04T08:01:00+01:00\n"
    (back,) = read_intervals(tmp_path / "out.csv", berlin)
    assert (back.appliance, back.start_s, back.end_s) == ("pump", SEVEN_UTC, SEVEN_UTC + 60)


@pytest.mark.parametrize(
    ("name", "hours"),
    [("kettle", 1), ("Electric Kettle 2", 1), ("washer", 13), ("oven", 12), ("freezer", 24), ("ev", 72), ("kiln", 72)],
)
def test_a_mark_that_cannot_be_one_run_is_refused(read, name, hours):
    def lasting(seconds):
        return read(f"{HEADER}{name},{SEVEN_UTC},{SEVEN_UTC + seconds}\n")

    assert lasting(hours * 3600)[0][2] == SEVEN_UTC + hours * 3600
    for seconds in (hours * 3600 + 60, 107 * 86400):
        with pytest.raises(InputError, match=f"marks.csv.*row 1.*one run of .* at most {hours}\\."):
            lasting(seconds)
