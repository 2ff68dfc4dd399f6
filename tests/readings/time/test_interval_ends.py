import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from wattsieve.core.errors import InputError

ZONE = "Europe/Madrid"
QUARTER, HOUR = pd.Timedelta("15min"), pd.Timedelta("1h")
DAYS = [("2025-02-13", "2025-02-16"), ("2025-03-29", "2025-04-01"), ("2025-10-25", "2025-10-28")]


def intervals(first="2025-02-13", end="2025-02-16", step=QUARTER):
    starts = pd.date_range(first, end, freq=step, tz=ZONE, inclusive="left")
    return starts, 0.1 + np.arange(len(starts)) * 7 % 11 / 100


def written(times, pattern="%d.%m.%Y %H:%M"):
    return times.strftime(pattern)


def assert_read(recording, starts, kwh):
    assert recording.start_s == starts[0].timestamp()
    assert_allclose(recording.mains, kwh * 1000 * (HOUR / (starts[1] - starts[0])), rtol=1e-5)


def hour_numbers(starts):
    return {"Fecha": written(starts, "%d/%m/%Y"), "Hora": (starts - starts.normalize()) // HOUR + 1}


SPELLINGS = {
    "start": lambda t, step: {"Zeit": written(t)},
    "end": lambda t, step: {"Zeit": written(t + step)},
    "end by the old clock": lambda t, step: {"Zeit": written(t.tz_localize(None) + step)},
    "closing midnight": lambda t, step: {"Tag": written(t, "%d.%m.%Y"), "Zeit": written(t + step, "%H:%M")},
    "range": lambda t, step: {"Period": written(t) + " to " + written(t + step)},
    "range like an offset": lambda t, step: {"Period": written(t, "%F %H:%M-") + written(t + step, "%H:%M")},
    "range of clocks": lambda t, step: {"Dag": written(t, "%F"), "Tijd": written(t, "%R-") + written(t + step, "%R")},
    "last minute": lambda t, step: {"Time": written(t + step - pd.Timedelta("1min"))},
    "last second": lambda t, step: {"End": written(t + step - pd.Timedelta("1s"), "%F %T")},
    "numbered": lambda t, step: {"Date": written(t, "%F"), "Period": (t - t.normalize()) // step + 1},
    "digits": lambda t, step: {"Date": written(t, "%Y%m%d"), "Time": written(t, "%H%M")},
    "dots": lambda t, step: {"Data": written(t, "%d/%m/%Y"), "Ora": written(t, "%H.%M")},
    "parts": lambda t, step: {"Jahr": t.year, "Monat": t.month, "Tag": t.day, "Stunde": t.hour, "Minute": t.minute},
    "clock first": lambda t, step: {"Time": written(t, "%R %d/%m/%Y")},
    "beside a fixed date": lambda t, step: {"Contract end": "01/01/2030", "Time": written(t + step)},
    "revised later": lambda t, step: {
        "USAGE_DATE": written(t, "%F"),
        "REVISION_DATE": "2025-12-01 07:31:12",
        "USAGE_START_TIME": written(t, "%R"),
    },
}


@pytest.mark.parametrize("days", DAYS)
@pytest.mark.parametrize("step", [QUARTER, HOUR])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_whole_days_are_read_in_any_spelling(read, spelling, step, days):
    starts, kwh = intervals(*days, step)
    table = pd.DataFrame({**SPELLINGS[spelling](starts, step), "Import (kWh)": kwh})
    is_open = step == HOUR and spelling in ("end", "end by the old clock", "beside a fixed date")
    assert_read(read(table, zone=ZONE, stamp="end" if is_open else None), starts, kwh)


@pytest.mark.parametrize(
    ("step", "pattern", "zone"),
    [(HOUR, "%d.%m.%Y %R", ZONE), (HOUR, "%F %T%z", ZONE), (HOUR, "%FT%TZ", "UTC"), (QUARTER, "%F %T", ZONE)],
)
def test_whole_days_from_one_interval_after_midnight_are_a_question(read, step, pattern, zone):
    starts, kwh = intervals(step=step)
    table = pd.DataFrame({"time": written((starts + step).tz_convert(zone), pattern), "Import (kWh)": kwh})
    with pytest.raises(InputError, match="may be the end"):
        read(table, zone=ZONE)
    assert_read(read(table, zone=ZONE, stamp="end"), starts, kwh)
    assert_read(read(table, zone=ZONE, stamp="start"), starts + step, kwh)


@pytest.mark.parametrize(("zone", "minute"), [(None, 30), (ZONE, 15)])
@pytest.mark.parametrize("hour", range(4, 21, 4))
def test_a_rolling_download_in_utc_is_no_question(read, hour, zone, minute):
    starts, kwh = intervals(f"2025-02-13 {hour}:{minute}", f"2025-02-16 {hour}:{minute}")
    assert_read(read(pd.DataFrame({"time": starts.tz_convert("UTC"), "Import (kWh)": kwh}), zone=zone), starts, kwh)


@pytest.mark.parametrize("days", [*DAYS, ("2025-10-25", "2025-10-27"), ("2025-10-26", "2025-10-28")])
def test_hours_are_numbered_up_to_23_24_or_25(read, days):
    starts, kwh = intervals(*days, HOUR)
    assert_read(read(pd.DataFrame({**hour_numbers(starts), "Import (kWh)": kwh}), zone=ZONE), starts, kwh)


@pytest.mark.parametrize("last_row", ["Total,900,10.78", "16/02/2025,,0.5", ",,"])
def test_a_row_without_an_hour_is_skipped(read, last_row):
    starts, kwh = intervals(step=HOUR)
    text = pd.DataFrame({**hour_numbers(starts), "Import (kWh)": kwh}).to_csv(index=False)
    assert_read(read(f"{text}{last_row}\n", zone=ZONE), starts, kwh)


def test_hour_25_needs_a_zone(read):
    starts, kwh = intervals(*DAYS[2], HOUR)
    with pytest.raises(InputError, match="zone"):
        read(pd.DataFrame({**hour_numbers(starts), "Import (kWh)": kwh}))


@pytest.mark.parametrize(
    "header", ["intervalEnd", "Eindtijd", "Ende", "Date de fin", "Hasta", "Ora fine", "Fim", "Horodate"]
)
def test_a_header_shows_ends_in_part_of_a_day(read, header):
    starts, kwh = intervals("2025-02-13 09:00", "2025-02-13 17:00")
    assert_read(read(pd.DataFrame({header: written(starts + QUARTER), "Import (kWh)": kwh}), zone=ZONE), starts, kwh)


def test_an_unfinished_day_is_a_question_that_a_plan_or_another_file_answers(read):
    starts, kwh = intervals(end="2025-02-16 11:00")
    table = pd.DataFrame({"Zeit": written(starts + QUARTER), "Import (kWh)": kwh})
    with pytest.raises(InputError, match="00:15:00, which may be the end"):
        read(table, zone=ZONE)
    assert_read(read(table, zone=ZONE, plan={"time": {"stamp": "end"}}), starts, kwh)
    assert_read(read(table, zone=ZONE, plan={"time": {"stamp": "start"}}), starts + QUARTER, kwh)
    assert_read(read(table[:96], table[96:], zone=ZONE), starts, kwh)


@pytest.mark.parametrize("zone", [ZONE, "Europe/London", "America/Chicago", "Australia/Brisbane"])
@pytest.mark.parametrize("step", [QUARTER, HOUR])
@pytest.mark.parametrize(("header", "pattern"), [("Timestamp", "%FT%TZ"), ("Time (UTC)", "%F %T")])
def test_ends_in_utc_need_an_answer(read, header, pattern, step, zone):
    starts, kwh = intervals(step=step)
    starts = starts.tz_localize(None).tz_localize(zone).tz_convert("UTC")
    table = pd.DataFrame({header: written(starts + step, pattern), "Import (kWh)": kwh})
    # With no zone, hours from 00:00 UTC pass for a log of starts.
    for given in (zone,) if (step, zone) == (HOUR, ZONE) else (None, zone):
        with pytest.raises(InputError, match="may be the end"):
            read(table, zone=given)
    assert_read(read(table, stamp="end"), starts, kwh)
    assert_read(read(table.assign(**{header: written(starts, pattern)}), zone=zone), starts, kwh)


@pytest.mark.parametrize(("first", "hours"), [("00:00", 72), ("00:00", 80), ("07:00", 80)])
def test_a_log_of_hours_in_utc_is_no_question(read, first, hours):
    starts = pd.date_range(f"2025-02-13 {first}", periods=hours, freq="h", tz="UTC")
    kwh = np.random.default_rng(0).uniform(0.1, 1, hours).round(3)
    assert_read(read(pd.DataFrame({"timestamp": starts, "Import (kWh)": kwh})), starts, kwh)


def test_a_number_beside_each_day_is_no_time_of_day(read):
    starts, kwh = intervals(end="2025-03-13", step="24h")
    table = pd.DataFrame({"Date": written(starts, "%F"), "Run time": np.arange(len(kwh)) % 20, "Import (kWh)": kwh})
    assert_read(read(table, zone=ZONE), starts, kwh)


def test_a_missing_first_row_does_not_make_ends(read):
    starts, kwh = intervals("2025-02-13 00:15")
    assert_read(read(pd.DataFrame({"Zeit": written(starts), "Import (kWh)": kwh}), zone=ZONE), starts, kwh)


@pytest.mark.parametrize(("day", "hour"), [("2025-06-01", 18), ("2025-12-01", 17)])
def test_home_assistant_stamps_means_with_their_end_since_october_2025(read, day, hour):
    rows = [f"sensor.house_power,{3000 if at == 18 else 200 + at},{day}T{at:02}:00:00.000Z" for at in range(1, 24)]
    text = "\n".join(["entity_id,state,last_changed", *rows])
    if day < "2025-10":
        # Only a change of state shows when it was downloaded.
        with pytest.raises(InputError, match="only hourly means"):
            read(text)
        text += f"\nsensor.house_power,250,{day}T23:59:58.000Z"
    recording = read(text, period="1h")
    assert recording.start_s + np.nanargmax(recording.mains) * recording.period_s == (
        pd.Timestamp(day, tz="UTC").timestamp() + hour * 3600
    )


def test_home_assistant_statistics_are_totals_at_the_end_of_the_hour(read):
    starts, kwh = intervals(step=HOUR)
    table = pd.DataFrame({"statistic_id": "sensor.grid_import", "unit": "kWh", "start": written(starts)})
    assert_read(read(table.assign(state=5000 + kwh.cumsum()), zone=ZONE), starts[1:], kwh[1:])


@pytest.mark.parametrize(
    ("date", "iso"),
    [
        ("14 maart 2025", "2025-03-14"),
        ("Donnerstag, 16. Jänner 2025", "2025-01-16"),
        ("1er août 2025", "2025-08-01"),
        ("14 de septiembre de 2025", "2025-09-14"),
        ("14 giugno 2025", "2025-06-14"),
        ("terça-feira, 14 de outubro de 2025", "2025-10-14"),
    ],
)
def test_month_names(read, date, iso):
    recording = read("Data;Hora;Power (W)\n" + "".join(f"{date};10h{at:02};{200 + at}\n" for at in range(30)))
    assert recording.start_s == pd.Timestamp(f"{iso} 10:00", tz="UTC").timestamp()


def test_ends_are_known_in_rows_that_are_sorted_as_text(read):
    starts, kwh = intervals("2025-02-26", "2025-03-03")
    table = pd.DataFrame({"Datum": written(starts + QUARTER), "Import (kWh)": kwh}).sort_values("Datum")
    assert_read(read(table, zone=ZONE), starts, kwh)
