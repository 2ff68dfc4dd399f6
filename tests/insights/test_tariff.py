import numpy as np
import pandas as pd
import pytest

from wattsieve import InputError
from wattsieve.insights.tariffs.example_tariffs import EXAMPLES, example_tariff
from wattsieve.insights.tariffs.tariff import read_tariff


def price_at(made, path, time, zone="UTC"):
    recording = made(time, zone=zone, mains=[1])
    return (
        read_tariff(path)
        .buying.prices(np.array([[recording.start_s, recording.end_s]]), recording.zone)
        .at(np.array([recording.start_s]))[0]
    )


@pytest.mark.parametrize(
    ("time", "price"),
    [
        ("2024-06-03 16:00", 0.46),
        ("2024-09-30 20:59", 0.46),
        ("2023-05-31 16:00", 0.33),
        ("2024-02-29 17:00", 0.33),
        ("2024-10-01 16:00", 0.33),
        ("2024-06-03 21:00", 0.17),
        ("2024-06-01 17:00", 0.17),
    ],
)
def test_bands_follow_weekday_and_season_on_the_local_clock(made, written, time, price):
    assert price_at(made, written(example_tariff("seasonal")), time, "America/Los_Angeles") == price


def test_a_season_may_change_mid_month_and_hours_may_wrap(made, written):
    path = written('price = 1\n[[bands]]\nprice = -2\nhours = ["23:00 - 7:00"]\nseason = "15 October-14 may"')
    times = ["2023-10-14 23:00", "2023-10-15 06:59", "2023-10-15 07:00", "2023-05-14 23:00", "2023-05-15 00:00"]
    assert [price_at(made, path, time) for time in times] == [1, -2, 1, -2, 1]


@pytest.mark.parametrize(("day", "hours"), [("2024-03-31", 6), ("2024-10-27", 8), ("2024-07-01", 7)])
def test_the_night_is_shorter_or_longer_when_the_clocks_change(made, night, day, hours):
    recording = made(day, zone="Europe/London", mains=np.ones(720))
    assert (
        read_tariff(night())
        .buying.prices(np.array([[recording.start_s, recording.end_s]]), recording.zone)
        .at(recording.seconds)
        == 0.1
    ).sum() == hours * 60


def band(hours, more=""):
    return f'[[bands]]\nprice = 1\nhours = "{hours}"\n{more}\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (band("07:00-23:00"), "no band has a price at 23:00-07:00. Add"),
        (band("00:00-24:00", 'days = "weekdays"'), "at 00:00-24:00 on Sat-Sun"),
        (band("00:00-24:00", 'season = "mar-dec"'), "in 1 Jan-29 Feb"),
        (band("00:00-08:00") + band("07:30-24:00"), "'band 1' and 'band 2' overlap at 07:30-08:00"),
        ("price = 1\n" + band("25:00-02:00"), "in band 1, cannot use hours = '25:00-02:00'"),
        ("price = 1\n" + band("07:00"), "cannot use hours"),
        ("price = 1\n" + band("01:00-02:00", 'season = "30 feb-1 mar"'), "cannot use season"),
        (band("00:00-24:00", "standing_charge = 1"), "go above the first heading"),
        ("price = 1\nstanding_chrage = 1", "Did you mean standing_charge"),
        ('price = "0.25"', "no quotes"),
        ('price = "0.25p"', "no quotes"),
        ("price = nan", "cannot use price"),
        ("price = true", "cannot use price"),
        ("price = 1" + "0" * 400, "cannot use price"),
        ("price = 0x" + "f" * 5000, "not TOML"),
        ("price = 0,25", "not TOML"),
        ("price = " + "[" * 5000, "not TOML"),
        ("", "no prices"),
        ("[bands]\nprice = 1", r"\[\[bands\]\]"),
        ('[[bands]]\nhours = "00:00-24:00"', "band 1 has no price"),
        ('price = "absent.csv"', "absent.csv"),
        ("price = 1\n[shifting]\ncap_watts = 7", "from 100"),
        ("price = 1\n[shifting]\nhours = 7", "shifting.dishwasher"),
        ("price = 1\n[shifting.dishwasher]\nlongest_delay_hours = 100", "from 0 to 48"),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_tariff_says_what_is_wrong(written, text, message):
    with pytest.raises(InputError, match=message):
        read_tariff(written(text))


def test_flexibility_has_defaults_that_the_tariff_can_change(night):
    tariff = read_tariff(night('[shifting."Dish washer"]\nlongest_delay_hours = 0\n[shifting.pump]'))
    assert tariff.flexibility("dishwasher") is None
    assert tariff.flexibility("kettle") is None
    assert tariff.flexibility("pump").minutes.all()
    assert not tariff.flexibility("tumble_dryer_2").minutes[3 * 60]


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_damaged_example_is_read_or_refused(written, name):
    text, random, refused = example_tariff(name), np.random.default_rng(0), 0
    for place in random.integers(0, len(text), 150):
        try:
            read_tariff(written(text[:place] + random.choice(list('[]"=-:.,\n09x')) + text[place + 1 :]))
        except InputError:
            refused += 1
    assert 0 < refused < 150


def prices(written, times, values=None, zone="UTC"):
    rows = [f"{time},{value}" for time, value in zip(times, values or range(len(times)), strict=True)]
    table = read_tariff(written("\n".join(["time,price", *rows]), "prices.csv"), zone).buying
    return lambda time: table.at(np.array([int(pd.Timestamp(time, tz="UTC").timestamp())]))[0]


def test_a_missing_row_in_an_even_series_is_a_hole(written):
    at = prices(written, pd.date_range("2024-01-01", periods=48, freq="30min").delete(10))
    assert (at("2024-01-01 04:59"), at("2024-01-01 05:30"), at("2024-01-01 23:59")) == (9, 10, 46)
    assert np.isnan([at("2024-01-01 05:00"), at("2024-01-02"), at("2023-12-31 23:59")]).all()


def test_a_market_may_go_from_hours_to_quarter_hours(written):
    times = [*pd.date_range("2024-01-01", periods=24, freq="h"), *pd.date_range("2024-01-02", periods=96, freq="15min")]
    at = prices(written, times)
    assert [at(f"2024-01-01 {hour:02}:59") for hour in range(24)] == list(range(24))
    assert at("2024-01-02 00:15") == 25


def test_a_list_of_changes_holds_until_the_next(written):
    at = prices(written, [f"2024-01-0{day} {time}" for day in (1, 2, 3) for time in ("00:30", "07:30")])
    assert (at("2024-01-02 00:29"), at("2024-01-03 23:00")) == (1, 5)


def test_local_prices_pass_twice_through_the_repeated_hour(written):
    times = [f"2024-10-27 0{hour}:00" for hour in (0, 1, 1, 2)]
    at = prices(written, times, [-0.1, -0.2, -0.3, -0.4], "Europe/London")
    assert (at("2024-10-27 00:30"), at("2024-10-27 01:30")) == (-0.2, -0.3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,price\n2024-01-01 00:00,1\n2024-01-01 01:00,1\n2024-01-01 01:00,2", "01:00 .UTC. has more than one"),
        ("time,price\n2024-01-01 00:00,1", "fewer than two"),
        ("time,price\n2024-01-01 00:00,1\n2024-01-01 00:00,1", "fewer than two"),
        ("time,price (EUR/MWh)\n2024-01-01 00:00,1\n2024-01-01 01:00,1", "per MWh"),
        ("time,price\n2024-01-01 00:00,1\n2024-01-01 01:00,1e300", "row 2"),
        ("time,kwh\n2024-01-01 00:00,1\n2024-01-01 01:00,1", "'price'"),
    ],
)
def test_faulty_prices_say_what_is_wrong(written, text, message):
    with pytest.raises(InputError, match=message):
        read_tariff(written(text, "prices.csv"))


@pytest.mark.parametrize(
    ("name", "encoding"), [("t.toml", "utf-16"), ("t.toml", "cp1252"), ("t.toml.txt", "utf-8-sig")]
)
def test_a_tariff_as_windows_saves_it(tmp_path, name, encoding):
    (tmp_path / name).write_text('price = 0.2\r\ncurrency = "£"', encoding=encoding, newline="")
    assert read_tariff(tmp_path / name).currency == "£"


def test_a_heading_limits_numbered_appliances_of_its_kind(written):
    tariff = read_tariff(
        written("price = 0.2\n[shifting.dishwasher]\nlongest_delay_hours = 0\n[shifting.dishwasher_3]")
    )
    assert tariff.flexibility("dishwasher_2") is None
    assert tariff.flexibility("dishwasher_3").longest_delay_hours == 16
