import numpy as np
import pytest
from pytest import approx

from wattsieve.cli.report import print_actions, print_findings
from wattsieve.core.recording import Recording, SolarEstimate
from wattsieve.report.build import make_report
from wattsieve.report.own_supply import supply_charts

HOURS = np.arange(7 * 24) % 24
SOLAR = 3000.0 * ((HOURS >= 10) & (HOURS < 14))
# It takes in 4 kWh a day, and gives out 3.
BATTERY = 1000.0 * ((HOURS >= 18) & (HOURS < 21)) - SOLAR / 3
SELLING = "price = 0.3\nexport_price = 0.05"


@pytest.fixture
def reported(tmp_path):
    def reported(tariff=SELLING, estimate=None, **supply):
        """A home that always uses 1 kW."""
        channels = {"mains": 1000 - sum(supply.values()), **supply}
        channels = {name: watts.astype(np.float32) for name, watts in channels.items()}
        (path := tmp_path / "tariff.toml").write_text(f'currency = "$"\n{tariff}')
        return make_report(Recording(1719792000, 3600, channels, solar_estimate=estimate), tariff=tariff and path)

    return reported


def test_the_array_and_the_battery_each_have_their_saving(reported, tmp_path, capsys):
    report = reported(solar=SOLAR, battery=BATTERY)
    supply = report.figures["own_supply"]
    assert (supply["self_consumption"], supply["self_sufficiency"]) == approx((8 / 12, 7 / 24))
    assert (supply["charged_kwh"], supply["discharged_kwh"]) == approx((28, 21))
    assert supply["solar_saving"] == approx(7 * (4 * 0.3 + 8 * 0.05))
    assert supply["battery_saving"] == approx(7 * (3 * 0.3 - 4 * 0.05))
    assert supply["solar_saving"] + supply["battery_saving"] + report.figures["cost"] == approx(7 * 24 * 0.3)
    noon = {"generation_kwh": 3, "from_solar_kwh": 1, "from_battery_kwh": 0, "from_grid_kwh": 0}
    assert supply["average_day"][12] == approx({"hour": 12, **noon, "charged_kwh": 1, "export_kwh": 1})
    assert supply["monthly"][0]["from_battery_kwh"] == approx(21)
    report.write_page(tmp_path / "page.html")
    print_findings(report.figures)
    print_actions(report.figures)
    for text in (tmp_path / "page.html").read_text(), capsys.readouterr().out:
        assert all(words in text for words in ("67% of it", "29% of your use", "saved $11.20", "a further $4.90"))


def test_bars_stack_from_the_axis(reported):
    (day,) = supply_charts(reported(solar=SOLAR, battery=BATTERY).figures)
    at = {tick["label"]: tick["at"] for tick in day["ticks"]}
    tops, heights = day["bars"][12]["tops"], day["bars"][12]["heights"]
    assert (tops[0], tops[0] + heights[0]) == approx((at["1"], at["0"]))
    assert (tops[3], tops[4] + heights[4]) == approx((at["0"], at["2"]))


def test_a_battery_that_loses_money_is_said_to(reported, capsys):
    figures = reported("price = 0.3", battery=BATTERY).figures
    assert figures["own_supply"]["self_sufficiency"] is figures["own_supply"]["solar_saving"] is None
    print_actions(figures)
    assert "It cost you $2.10 in 7 days" in capsys.readouterr().out


def test_tiers_are_billed_anew_without_the_array(reported):
    figures = reported("tiers = [{ up_to_daily = 22, price = 0.1 }, { price = 0.5 }]", solar=SOLAR).figures
    assert figures["own_supply"]["solar_saving"] == approx(7 * (2 * 0.1 + 2 * 0.5))


def test_an_estimate_is_called_one(reported, capsys):
    print_findings(reported(estimate=SolarEstimate(84, 3, "rough", 0.2, 0.1), solar=SOLAR).figures)
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("an estimated 84.0 kWh", "about 33%", "saved an estimated $11"))


@pytest.mark.parametrize(
    ("tariff", "pays"),
    [
        (SELLING, True),
        (None, True),
        ("price = 0.3\nexport_price = 0.3", False),
        ('price = 0.3\nexport_price = 0.15\n[[bands]]\nprice = 0.07\nhours = "00:00-06:00"', False),
    ],
)
def test_the_sun_is_advised_only_where_it_pays(reported, tariff, pays):
    always_on, *others = reported(tariff, solar=SOLAR).figures["actions"]
    assert [action["headline"] for action in others] == ["Run what can wait in the sun, from 10:00 to 13:00"] * pays
    assert "always on" in always_on["headline"]
    if tariff == SELLING:
        assert always_on["saving"] == approx(7 * 0.01 * (20 * 0.3 + 4 * 0.05))
    elif not tariff:
        assert (always_on["saving"], always_on["saving_kwh"]) == (None, approx(7 * 0.01 * 20))
