import numpy as np
import pytest
from pytest import approx

from wattsieve.models.checks import Check
from wattsieve.report.build import make_report


def hour_long(*start_hours, watts=2000):
    """Two days by the minute."""
    trace = np.zeros(2880)
    for hour in start_hours:
        trace[int(hour * 60) : int(hour * 60) + 60] = watts
    return trace


@pytest.fixture
def shifted(made):
    def shifted(tariff, zone="Europe/London", rest=100, **appliances):
        recording = made("2024-07-01", zone=zone, mains=sum(appliances.values()) + rest, **appliances)
        result = make_report(recording, tariff=tariff).figures["shifting"]
        return result, sorted(move["to"][11:16] for move in result["moves"])

    return shifted


def test_an_evening_run_waits_for_the_night(shifted, night):
    result, starts = shifted(night(), dishwasher=hour_long(19), kettle=hour_long(19))
    assert (result["saving"], starts) == (approx(0.4), ["00:30"])
    assert (result["peak_watts_before"], result["peak_watts_after"]) == approx((4100, 2100))
    assert result["appliances"]["dishwasher"]["advice"] == "Start the dishwasher after 00:30, and by 06:30"
    assert result["appliances"]["dishwasher"]["advice_saving"] == approx(0.4)
    assert list(result["appliances"]) == ["dishwasher"]


def test_an_appliance_never_overlaps_itself(shifted, night):
    assert shifted(night("[shifting]\ncap_watts = 9000"), dishwasher=hour_long(12, 19))[1] == ["00:30", "01:30"]


@pytest.mark.parametrize(("cap", "starts"), [("", ["00:30", "01:30"]), ("cap_watts = 5000", ["00:30", "00:30"])])
def test_the_cap_keeps_appliances_apart(shifted, night, cap, starts):
    assert shifted(night(f"[shifting]\n{cap}"), dishwasher=hour_long(19), washing_machine=hour_long(15))[1] == starts


def test_a_cap_that_the_home_already_breaks_moves_nothing(shifted, night):
    assert shifted(night("[shifting]\ncap_watts = 1000"), dishwasher=hour_long(19))[0]["saving"] == 0


@pytest.mark.parametrize(
    ("limit", "starts", "saving"),
    [
        ("longest_delay_hours = 5", ["00:00"], 0.2),
        ("longest_delay_hours = 4", [], 0),
        ('hours = "06:00-22:00"', ["06:00"], 0.4),
    ],
)
def test_delay_and_hours_are_kept(shifted, night, limit, starts, saving):
    result, found = shifted(night(f"[shifting.dishwasher]\n{limit}"), dishwasher=hour_long(19))
    assert (found, result["saving"]) == (starts, approx(saving))


def test_a_flat_tariff_gives_no_advice(shifted, written):
    result, starts = shifted(written("price = 0.3"), dishwasher=hour_long(19.02))
    assert (starts, result["appliances"]["dishwasher"]["advice"]) == ([], None)


def test_a_run_moves_into_the_sun_and_never_out_of_it(shifted, night):
    tariff, rest = night(top="export_price = 0.05"), 100 - hour_long(11, 12, 13, watts=3000)
    result, starts = shifted(tariff, rest=rest, dishwasher=hour_long(8))
    assert (starts, result["saving"]) == (["11:00"], approx(2 * (0.3 - 0.05)))
    assert shifted(tariff, rest=rest, dishwasher=hour_long(12))[1] == []


def test_an_unreliable_appliance_gets_no_advice(home, model, night):
    checks = {"dishwasher": Check("unreliable"), "washing_machine": Check("rough")}
    figures = make_report(home, model.with_checks(lambda name, check: checks.get(name, check)), night()).figures
    assert figures["shifting"]["left_out"] == ["dishwasher"]
    assert {move["appliance"] for move in figures["shifting"]["moves"]} == {"washing_machine"}
    assert "dishwasher" not in str(figures["findings"])


def test_an_earlier_split_is_not_taken_for_measurements(home, model, night):
    figures = make_report(model.split(home).watts, tariff=night(), mains="mains").figures
    assert figures["appliances"]["dishwasher"]["verdict"] == "unchecked"
    assert figures["shifting"]["moves"] == []
