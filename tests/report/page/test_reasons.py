import re

import numpy as np
import pytest
from selenium.webdriver import Keys

from wattsieve import explain, load
from wattsieve.core.clock import iso_time
from wattsieve.report.build import make_report
from wattsieve.report.reasons import pack_reasons


@pytest.fixture(scope="module")
def mains(home):
    return home.rows(7 * 2880, len(home)).only(["mains"])


@pytest.fixture(scope="module")
def boiling_s(home):
    return int(home.time_of(np.flatnonzero(home.channels["kettle"] > 2700)[-2]))


@pytest.fixture(scope="module")
def hours(mains, boiling_s):
    """With the kettle in the middle."""
    return mains.between(boiling_s - 3600, boiling_s + 3630)


def click_middle(tab):
    [point] = tab.points("#timeline-chart .plot", 0.5)
    tab.point("mouse", [point, "down", "up"])
    return tab.text("#reasons")


def test_the_pages_values_are_those_that_explain_gives(model, mains):
    report = make_report(mains, model)
    for name, packed in zip(model.appliances, pack_reasons(report._parts, model.appliances, report._runs), strict=True):
        assert len(packed["runs"]) >= 0.9 * (report.activations.appliance == name).sum()
        for start_s, end_s, time_s, percentage, rule, values in packed["runs"][:2]:
            one = explain(mains, model, at=iso_time(time_s))["appliances"][name]
            assert start_s <= time_s < end_s
            assert (one["outcome"], one["rule"]) == ("rule_fired" if percentage else "trees_say_on", rule)
            assert [[found["value_words"], found["holds"]] for found in one["conditions"]] == values


def test_a_click_on_a_run_shows_the_rule_that_fired(opened, write, model, hours, boiling_s):
    tab = opened(write(hours, model))
    assert not tab.text("#reasons")
    text = click_middle(tab)
    rule = int(re.search(r"Kettle, .*?rule (\d) fired", text, re.DOTALL)[1])
    for condition in re.match("IF (.*) THEN", model.rules()["kettle"][rule - 1])[1].split(" AND "):
        assert f"{condition}: it was " in text
    assert f"--at {iso_time(boiling_s)}" in text
    tab.press(Keys.HOME + Keys.ENTER)
    assert f"--at {iso_time(hours.start_s)}" in tab.text("#reasons")


def test_the_command_that_a_click_offers_finds_a_short_run_on_in_a_wide_view(opened, write, model, mains):
    tab, is_on = opened(write(mains, model)), model.split(mains).watts.channels["kettle"] > 2000
    shares = (np.flatnonzero(is_on[1:] & ~is_on[:-1])[:6] + 1.5) / len(mains)
    times = []
    for point in tab.points("#timeline-chart .plot", *shares):
        tab.point("mouse", [point, "down", "up"])
        if re.search(r"Kettle, [\d.]+ k?W\s*Run of", text := tab.text("#reasons")):
            times.append(re.search(r"--at (\S+)", text)[1])
    assert len(times) >= 2
    assert all(explain(mains, model, at=at)["appliances"]["kettle"]["is_on"] for at in times)


def test_a_click_claims_no_rule_for_the_shipped_model(opened, write, mains, hours):
    text = click_middle(opened(write(hours, load().adapted(mains))))
    assert re.search(r"Kettle, [\d.]+ kW\s+A neural network", text)
    assert "fired" not in text
