import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from wattsieve import make_report
from wattsieve.cli.app import app
from wattsieve.core.errors import InputError

NIGHT = '[[bands]]\nprice = 0.1\nhours = "00:00-07:00"\n'


def home(days=30, period="5min"):
    """A base of about 500 W, and a dishwasher that takes 2 kWh at 19:00."""
    times = pd.date_range("2023-04-01", pd.Timestamp("2023-04-01") + pd.Timedelta(days=days), freq="5min", tz="UTC")[
        :-1
    ]
    dishwasher = 2000.0 * (times.hour == 19)
    base = 500 + np.resize([-50, 50], len(times)) + (times.day.to_numpy() % 3 - 1) * 20
    frame = pd.DataFrame({"mains": base + dishwasher, "dishwasher": dishwasher}, times)
    return frame.resample(period).mean().rename_axis("time")


@pytest.fixture
def files(tmp_path):
    def files(**texts):
        paths = [tmp_path / f"{name}.{'csv' if text.startswith('time') else 'toml'}" for name, text in texts.items()]
        for path, text in zip(paths, texts.values(), strict=True):
            path.write_text(text, encoding="utf-8")
        return paths

    return files


def ranked(readings, paths):
    return {row["name"]: row for row in make_report(readings, tariff=paths, unit="W").figures["tariffs"]}


def test_the_command_ranks_as_is_and_after_shifting(files, tmp_path):
    paths = files(flat='name = "<b>Flat"\nprice = 0.25', night="price = 0.31\n" + NIGHT, cheap="price = 0.24")
    home().to_csv(tmp_path / "home.csv")
    command = ["report", str(tmp_path / "home.csv"), "-o", str(tmp_path / "r.html"), *(f"--tariff={p}" for p in paths)]
    figures = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    cheap, flat, night = figures["tariffs"]
    assert [row["name"] for row in figures["tariffs"]] == ["cheap.toml", "<b>Flat", "night.toml"]
    assert (cheap["cost"], flat["cost"], night["cost"]) == pytest.approx((100.8, 105, 105 * 0.1 + 315 * 0.31))
    assert (figures["cost"], flat["in_use"], cheap["saving"]) == (flat["cost"], True, pytest.approx(4.2))
    # The last evening has no night after it.
    assert night["shifted_cost"] == pytest.approx(night["cost"] - 29 * 2 * 0.21)
    for text in (CliRunner().invoke(app, command).stdout, page := (tmp_path / "r.html").read_text("utf-8")):
        assert all(words in text for words in ("4.20 less", "in use", "3.15 more", "After shifting", "95.97"))
    assert "<b>Flat" not in page


def test_the_limits_on_shifting_belong_to_the_home(files):
    paths = files(a="price = 0.25\n[shifting.dishwasher]\nlongest_delay_hours = 0", b="price = 0.31\n" + NIGHT)
    row = ranked(home(3), paths)["b.toml"]
    assert row["shifted_cost"] == pytest.approx(row["cost"])


def test_names_are_told_apart_and_a_file_counts_once(files):
    paths = files(a='name = "Fix"\nprice = 0.3', b='name = "Fix"\nprice = 0.2')
    assert list(ranked(home(2), [*paths, paths[0]])) == ["Fix (b.toml)", "Fix (a.toml)"]


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ('currency = "€"\nprice = 0.2', "Nothing is converted"),
        ('currency = "p"\nprice = 20', "Nothing is converted"),
        ("price = 150", "same unit"),
        ("time,price\n2023-04-01T00:00Z,0.1\n2023-04-01T01:00Z,0.1", "b.csv: there are readings but no price"),
    ],
)
def test_tariffs_that_cannot_be_compared_stop(files, second, words):
    with pytest.raises(InputError, match=words):
        ranked(home(2), files(a='currency = "£"\nprice = 0.3', c='currency = "GBP"\nprice = 0.3', b=second))


def test_daily_readings_rank_only_what_they_can(files):
    paths = files(
        a="price = 0.3\n" + NIGHT, flat="price = 0.25", same_hours="price = 0.29\n" + NIGHT.replace("1", "09")
    )
    rows = ranked(home(period="1D"), paths)
    assert (rows["a.toml"]["cost"], rows["flat.toml"]["saving"]) == (None, None)
    assert (rows["same_hours.toml"]["saving"], rows["same_hours.toml"]["saving_is_least"]) == (pytest.approx(4.2), True)


def test_a_peak_that_readings_hide_is_never_called_cheaper(files):
    demand = "price = 0.1\n[[demand]]\nminutes = 15\nprice = "
    rows = ranked(home(period="1h"), files(a="price = 0.25", low=demand + "1", high=demand + "100"))
    assert (rows["low.toml"]["saving"], rows["low.toml"]["may_cost_more"]) == (None, True)
    assert (rows["high.toml"]["saving"], rows["high.toml"]["saving_is_least"]) == (pytest.approx(105 - 42 - 252), True)


def test_a_bare_table_does_not_win_by_lacking_a_standing_charge(files):
    table = "time,price\n2023-04-01T00:00Z,{0}\n2023-04-20T00:00Z,{0}"
    rows = ranked(home(), files(a="price = 0.25\nstanding_charge = 1", b=table.format(0.26), c=table.format(0.2)))
    assert rows["b.csv"]["saving"] is None
    assert (rows["c.csv"]["saving"], rows["c.csv"]["saving_is_least"]) == (pytest.approx(21), True)


def test_gaps_do_not_favour_a_low_standing_charge(files):
    paths = files(a="price = 0.2\nstanding_charge = 1", b="price = 0.3")
    assert ranked(home(), paths)["b.toml"]["saving"] == pytest.approx(-12)
    assert ranked(home().drop(home().index[1000:6000]), paths)["b.toml"]["saving"] is None


def test_advice_saves_what_the_whole_bill_falls_by(files):
    evenings = 'price = 0.2\n[[demand]]\nminutes = 60\nprice = 10\nhours = "16:00-21:00"'
    figures = make_report(home()[:-60], tariff=files(a=evenings), unit="W").figures
    (row,) = figures["tariffs"]
    assert row["cost"] - row["shifted_cost"] == pytest.approx(figures["shifting"]["advice_saving"])
    assert figures["shifting"]["advice_saving"] == pytest.approx(20, rel=0.01)


def test_no_advice_makes_a_peak_that_costs_more_than_it_saves(files):
    readings = home(10)
    readings["mains"] += 2000.0 * (readings.index.hour < 7)
    peaky = "price = 0.11\n" + NIGHT + "[[demand]]\nminutes = 60\nprice = 10\n[shifting]\ncap_watts = 9000"
    shifting = make_report(readings, tariff=files(a=peaky), unit="W").figures["shifting"]
    assert (shifting["saving"], shifting["appliances"]["dishwasher"]["advice"]) == (0, None)


def test_solar_saves_the_tiers_that_it_keeps_the_home_out_of(files):
    readings = home(period="1h")[["mains"]].assign(solar=lambda frame: 400.0 * (abs(frame.index.hour - 12) < 5))
    readings["mains"] -= readings["solar"]
    tiers = "tiers = [{ up_to = 350, price = 0.1 }, { price = 0.3 }]"
    figures = make_report(readings, tariff=files(a=tiers), unit="W").figures
    assert figures["own_supply"]["solar_saving"] == pytest.approx(70 * 0.3 + 38 * 0.1)


def test_a_rate_for_delivery_alone_is_never_called_cheaper(files, tmp_path):
    rate = {"servicetype": "Delivery", "energyratestructure": [[{"rate": 0.05}]]}
    (path := tmp_path / "wires.json").write_text(json.dumps(rate))
    row = ranked(home(2), [*files(a="price = 0.2"), path])["wires.json"]
    assert (row["saving"], row["may_cost_more"]) == (None, True)


def test_credit_that_is_left_over_counts_before_net_metering_is_called_dearer(files):
    readings = home(period="1h")[["mains"]].assign(solar=lambda frame: 4000.0 * (abs(frame.index.hour - 12) < 5))
    readings["mains"] -= readings["solar"]
    rows = ranked(readings, files(a="price = 0.2\nexport_price = 0.1", b='price = 0.2\nnetting = "month"'))
    assert rows["a.toml"]["cost"] < rows["b.toml"]["cost"] == pytest.approx(0)
    assert rows["b.toml"]["saving"] is None
